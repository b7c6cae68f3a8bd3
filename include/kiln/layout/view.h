/* Views: a layout seen through a chain of coordinate transforms.
 *
 * A view is a list of axes, of which the first are its layout's leaves. A transform uses up some
 * axes and adds new ones that feed them. A coordinate has a value for each axis that is still
 * open, oldest first. Build a view inside its kernel: its structure must be constant, and only
 * its sizes come from the argument.
 */
#ifndef KILN_LAYOUT_VIEW_H
#define KILN_LAYOUT_VIEW_H

#include "kiln/layout/tensor.h"

#define KILN_VIEW_AXES 32

/* A value for each axis. Unlike an array, a vector is a plain value to the compiler, even while
 * its subscripts are not yet constants. */
typedef kiln_index kiln_per_axis
    __attribute__((vector_size(KILN_VIEW_AXES * sizeof(kiln_index)), aligned(8)));

typedef struct kiln_view {
  int count, leaves;
  uint32_t open, merges, guarded, has_magic; /* a bit for each axis */
  kiln_per_axis size, magic, shift;
  /* An axis adds scale * value + bias to the axis that it feeds, or for a leaf to the offset. A
   * merge divides by the size of the axis that it feeds, and gives the quotient to `slow`. */
  kiln_per_axis scale, bias, feeds, slow;
  kiln_fault fault; /* the first of the calls that made it */
} kiln_view;

/* Keeps a faulty axis within the vectors. A mask would let the compiler turn them into arrays. */
static inline int kiln_slot(kiln_index axis) {
  return (kiln_uindex)axis < KILN_VIEW_AXES ? (int)axis : 0;
}

static inline uint32_t kiln_axis_bit(int axis) {
  return 1U << kiln_slot(axis);
}

static inline kiln_index kiln_axis_size(const kiln_view *view, int axis) {
  return view->size[kiln_slot(axis)];
}

static inline int kiln_add_axis(kiln_view *view, kiln_index size, kiln_index scale, int feeds) {
  view->fault =
      kiln_demand(view->fault, view->count < KILN_VIEW_AXES, "a view passes its limit of 32 axes");
  const int added = kiln_slot(view->count);
  view->size[added] = size;
  view->scale[added] = scale;
  view->feeds[added] = feeds;
  view->open |= kiln_axis_bit(added);
  view->count++;
  return added;
}

static inline int kiln_use_axis(kiln_view *view, int axis) {
  view->fault =
      kiln_demand(view->fault, axis == kiln_slot(axis) && view->open & kiln_axis_bit(axis),
                  "a transform names an axis that is used up or does not exist");
  view->open &= ~kiln_axis_bit(axis);
  return kiln_slot(axis);
}

static inline int kiln_add_leaves(kiln_view *view, kiln_layout layout, int feeds) {
  const int first = kiln_slot(view->count);
  view->has_magic |= layout.has_magic << first;
  KILN_EACH_LEAF (i, layout.shape.leaves) {
    const int added = kiln_add_axis(view, layout.shape.at[i], layout.stride[i], feeds);
    view->magic[added] = (kiln_index)layout.magic[i];
    view->shift[added] = layout.shift[i];
  }
  return first;
}

/* Its axes 0, 1, ... are the layout's leaves. Each transform below returns its first new axis. */
static inline kiln_view kiln_view_of(kiln_layout layout) {
  kiln_view view = {.leaves = layout.shape.leaves};
  kiln_add_leaves(&view, layout, 0);
  return view;
}

static inline int kiln_shift_axis(kiln_view *view, int axis, kiln_index size, kiln_index bias) {
  const int added = kiln_add_axis(view, size, 1, kiln_use_axis(view, axis));
  view->bias[added] = bias;
  return added;
}

/* `size` coordinates from `begin` on. Either end may be outside the axis, where none is valid. */
static inline int kiln_reframe(kiln_view *view, int axis, kiln_index begin, kiln_index size) {
  view->fault = kiln_demand(view->fault, size >= 0, "a frame's size is negative");
  view->guarded |= kiln_axis_bit(axis);
  return kiln_shift_axis(view, axis, size, begin);
}

/* Coordinates in the padding are not valid. */
static inline int kiln_pad(kiln_view *view, int axis, kiln_index low, kiln_index high) {
  view->fault = kiln_demand(view->fault, low >= 0 && high >= 0, "a padding is negative");
  return kiln_reframe(view, axis, -low, low + kiln_axis_size(view, axis) + high);
}

/* The axis from its end to its start. */
static inline int kiln_flip(kiln_view *view, int axis) {
  const kiln_index size = kiln_axis_size(view, axis);
  const int added = kiln_shift_axis(view, axis, size, size - 1);
  view->scale[added] = -1;
  return added;
}

/* The slice from `begin` up to `end`. */
static inline int kiln_narrow(kiln_view *view, int axis, kiln_index begin, kiln_index end) {
  view->fault =
      kiln_demand(view->fault, begin >= 0 && begin <= end && end <= kiln_axis_size(view, axis),
                  "the slice is out of range");
  return kiln_shift_axis(view, axis, end - begin, begin);
}

/* One new axis for each leaf of a layout, whose offset is the old axis: as a convolution's output
 * position and tap give its input's, with the stride and the dilation for strides. */
static inline int kiln_embed(kiln_view *view, int axis, kiln_layout layout) {
  kiln_index last = 0, least = 0;
  KILN_FOR (i, KILN_LEAVES) {
    least = kiln_min(least, layout.stride[i]);
    last += (layout.shape.at[i] - 1) * layout.stride[i];
  }
  view->fault = kiln_demand(view->fault, least == 0, "an embedding's stride is negative");
  view->fault =
      kiln_demand(view->fault, kiln_size(layout.shape) == 0 || last < kiln_axis_size(view, axis),
                  "an embedding reaches past its axis: pad that first");
  return kiln_add_leaves(view, layout, kiln_use_axis(view, axis));
}

/* Splits an axis into the leaves of a shape, the first fastest. */
static inline int kiln_unmerge(kiln_view *view, int axis, kiln_tuple shape) {
  view->fault = kiln_demand(view->fault, kiln_size(shape) == kiln_axis_size(view, axis),
                            "an unmerged shape's size is not its axis's: pad that first");
  return kiln_embed(view, axis, kiln_column_major(shape));
}

/* Gives an axis of run-time size the magic numbers with which a merge avoids dividing by it. The
 * leaves of a kiln_layout_from have theirs already. */
static inline void kiln_set_extent(kiln_view *view, int axis, kiln_extent extent) {
  view->fault = kiln_demand(view->fault, extent.size == kiln_axis_size(view, axis),
                            "an extent is not its axis's size");
  view->has_magic |= kiln_axis_bit(axis);
  view->magic[kiln_slot(axis)] = (kiln_index)kiln_magic_of(extent);
  view->shift[kiln_slot(axis)] = extent.shift;
}

static inline int kiln_merge_pair(kiln_view *view, int fast, int slow) {
  const kiln_index size = kiln_axis_size(view, fast) * kiln_axis_size(view, slow);
  const int used = kiln_use_axis(view, slow),
            added = kiln_add_axis(view, size, 0, kiln_use_axis(view, fast));
  view->slow[added] = used;
  view->merges |= kiln_axis_bit(added);
  return added;
}

/* Joins axes into one, the first fastest. A single axis just becomes the newest. */
static inline int kiln_merge(kiln_view *view, kiln_tuple axes) {
  int merged = (int)kiln_leaf(axes, axes.leaves - 1);
  if (axes.leaves == 1)
    return kiln_shift_axis(view, merged, kiln_axis_size(view, merged), 0);
  KILN_FOR (i, KILN_LEAVES - 1)
    if (KILN_LEAVES - i <= axes.leaves)
      merged = kiln_merge_pair(view, (int)axes.at[KILN_LEAVES - 2 - i], merged);
  return merged;
}

static inline int kiln_first_axis(uint32_t axes) {
  return __builtin_ctz(axes | kiln_axis_bit(KILN_VIEW_AXES - 1));
}

/* The sizes of the open axes, of which there may be KILN_LEAVES. */
static inline kiln_tuple kiln_view_shape(const kiln_view *view) {
  kiln_tuple shape = kiln_flat(__builtin_popcount(view->open));
  uint32_t open = view->open;
  KILN_FOR (i, KILN_LEAVES) {
    shape.at[i] = open ? view->size[kiln_first_axis(open)] : 0;
    open &= open - 1;
  }
  return shape;
}

#endif
