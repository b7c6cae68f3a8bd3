/* Layouts: a nested shape with a stride for each leaf, which maps coordinates to offsets. */
#ifndef KILN_LAYOUT_STRIDED_H
#define KILN_LAYOUT_STRIDED_H

#include "kiln/layout/tuple.h"

typedef struct kiln_layout {
  kiln_tuple shape;
  kiln_index stride[KILN_LEAVES];
  /* Bit i is set when leaf i came from a kiln_extent, and so divides by its magic number. */
  unsigned has_magic;
  kiln_uindex magic[KILN_LEAVES];
  int shift[KILN_LEAVES];
} kiln_layout;

/* `strides` has one leaf for each of the shape's. */
static inline kiln_layout kiln_layout_of(kiln_tuple shape, kiln_tuple strides) {
  kiln_layout layout = {.shape = shape};
  KILN_FOR (i, KILN_LEAVES)
    layout.stride[i] = strides.at[i];
  return layout;
}

/* A flat layout of run-time sizes. `rank` should be a constant; `strides` may be NULL where only
 * coordinates are wanted. */
static inline kiln_layout kiln_layout_from(int rank, const kiln_extent *extents,
                                           const int64_t *strides) {
  kiln_layout layout = {.shape = kiln_flat(rank), .has_magic = (1U << rank) - 1};
  KILN_EACH_LEAF (i, rank) {
    layout.shape.at[i] = (kiln_index)extents[i].size;
    layout.stride[i] = strides ? (kiln_index)strides[i] : 0;
    layout.magic[i] = kiln_magic_of(extents[i]);
    layout.shift[i] = extents[i].shift;
  }
  return layout;
}

/* n divided by the size of a leaf. */
static inline kiln_index kiln_leaf_div(const kiln_layout *layout, int leaf, kiln_index n) {
  return layout->has_magic >> leaf & 1 ? kiln_magic_div(n, layout->magic[leaf], layout->shift[leaf])
                                       : kiln_div(n, kiln_max(layout->shape.at[leaf], 1));
}

/* kiln_unpack for a layout's shape, which may hold run-time sizes. */
static inline kiln_tuple kiln_coord(kiln_layout layout, kiln_index index) {
  kiln_tuple coord = layout.shape;
  KILN_EACH_LEAF (i, coord.leaves) {
    const kiln_index rest = i + 1 < coord.leaves ? kiln_leaf_div(&layout, i, index) : 0;
    coord.at[i] = index - rest * layout.shape.at[i];
    index = rest;
  }
  return coord;
}

/* The offset of a coordinate that has one value for each leaf. */
static inline kiln_index kiln_dot(kiln_layout layout, kiln_tuple coord) {
  kiln_index offset = 0;
  KILN_EACH_LEAF (i, layout.shape.leaves)
    offset += coord.at[i] * layout.stride[i];
  return offset;
}

/* The offset of a one-dimensional index. */
static inline kiln_index kiln_offset(kiln_layout layout, kiln_index index) {
  return kiln_dot(layout, kiln_coord(layout, index));
}

#endif
