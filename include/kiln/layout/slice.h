/* Slices: a half-open range or one index of each mode, at any level of nesting. */
#ifndef KILN_LAYOUT_SLICE_H
#define KILN_LAYOUT_SLICE_H

#include "kiln/layout/tensor.h"

/* Three tuples that nest alike. */
typedef struct kiln_cut {
  kiln_tuple begin, end;
  kiln_tuple is_range;
} kiln_cut;

/* One index, which removes its mode. */
static inline kiln_cut kiln_only(kiln_index index) {
  return (kiln_cut){kiln_int(index), kiln_int(index), kiln_int(false)};
}

static inline kiln_cut kiln_between(kiln_index begin, kiln_index end) {
  return (kiln_cut){kiln_int(begin), kiln_int(end), kiln_int(true)};
}

/* KILN_CUT(kiln_only(2), kiln_between(0, 2)) is (2,0:2). Cuts nest. */
#define KILN_CUT(...)                                                                              \
  kiln_nest_cuts(KILN_COUNT_(kiln_cut, __VA_ARGS__), (const kiln_cut[]){__VA_ARGS__})

static inline kiln_cut kiln_nest_cuts(int count, const kiln_cut *modes) {
  kiln_tuple begin[KILN_LEAVES] = {0}, end[KILN_LEAVES] = {0}, is_range[KILN_LEAVES] = {0};
  KILN_EACH_LEAF (m, count) {
    begin[m] = modes[m].begin;
    end[m] = modes[m].end;
    is_range[m] = modes[m].is_range;
  }
  return (kiln_cut){kiln_nest(count, begin), kiln_nest(count, end), kiln_nest(count, is_range)};
}

/* A range over a nested mode is a layout only in whole steps of the mode's last leaf. A slice comes
 * before any division; after one, a packed tile does the same. */
static inline kiln_tensor kiln_slice(kiln_tensor tensor, kiln_cut cut) {
  const unsigned ends = kiln_group_ends(tensor.shape, cut.begin);
  const kiln_tuple first = kiln_refine(tensor.layout, cut.begin);
  kiln_fault fault = kiln_demand(tensor.fault, tensor.divisions == 0 && !tensor.through_view,
                                 "only an undivided tensor with a layout can be sliced");
  fault = kiln_demand(fault, kiln_well_formed(cut.begin) && ends != 0,
                      "the slice does not nest as the shape does");

  kiln_layout layout = tensor.layout;
  unsigned kept = 0;
  int group = 0;
  kiln_index inner = 1; /* the size of the group's leaves before this one */
  KILN_EACH_LEAF (i, layout.shape.leaves) {
    const kiln_index begin = kiln_leaf(cut.begin, group), end = kiln_leaf(cut.end, group);
    const kiln_index size = inner * layout.shape.at[i], unit = kiln_max(inner, 1);
    const bool is_range = kiln_leaf(cut.is_range, group), last = ends >> i & 1;
    kept |= (unsigned)is_range << i;
    if (last)
      fault =
          kiln_demand(fault, begin >= 0 && (is_range ? begin <= end && end <= size : begin < size),
                      "the slice is out of range");
    if (last && is_range) {
      fault = kiln_demand(fault, kiln_mod(begin, unit) == 0 && kiln_mod(end, unit) == 0,
                          "a range of a nested mode is not in whole steps of its last leaf");
      layout.shape.at[i] = kiln_div((kiln_index)((kiln_uindex)end - (kiln_uindex)begin), unit);
      layout.has_magic &= ~(1U << i);
    }
    inner = last ? 1 : size;
    group += last;
  }
  /* Offsets wrap rather than overflow where the slice is out of range. */
  KILN_EACH_LEAF (i, layout.shape.leaves)
    tensor.origin = (kiln_index)((kiln_uindex)tensor.origin +
                                 (kiln_uindex)first.at[i] * (kiln_uindex)layout.stride[i]);
  tensor.layout =
      kiln_keep_leaves(layout, kept, kept ? kiln_keep(layout.shape, kept) : kiln_int(1));
  tensor.shape = tensor.layout.shape;
  tensor.fault = fault;
  return tensor;
}

#endif
