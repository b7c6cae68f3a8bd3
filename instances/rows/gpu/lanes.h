/* Merges partial results over groups of lanes, whose size is a power of two that only the planner
 * knows. Every step commutes, so all the lanes of a group get the result. */
#ifndef KILN_ROWS_GPU_LANES_H
#define KILN_ROWS_GPU_LANES_H

#include "kiln/kernel/shuffle.h"
#include "rows/partial.h"

#define EACH_LEVEL(apart, lanes)                                                                   \
  KILN_FOR (apart##_level, __builtin_ctz(KILN_WAVE))                                               \
    for (int apart = 1 << apart##_level; (apart) < (lanes); (apart) = (lanes))

/* Only the fields in use are passed. */
static inline partial add_lanes(rows_reduction how, partial own, int lanes) {
  EACH_LEVEL (apart, lanes) {
    const bool adds_other = has_other(how) && how != ROWS_MOMENTS;
    own = add_partial(how, own,
                      (partial){.sum = has_sum(how) ? KILN_SHUFFLE_XOR(own.sum, apart) : 0,
                                .other = adds_other ? KILN_SHUFFLE_XOR(own.other, apart) : 0});
  }
  return own;
}

/* The first lane has terms if any has. */
static inline partial centre_lanes(partial own, int lanes) {
  const real origin = KILN_BROADCAST(own.pivot, lanes);
  const partial all = add_lanes(
      ROWS_ADD_TWO, (partial){.sum = own.other * (own.pivot - origin), .other = own.other}, lanes);
  partial centred = pivoted(ROWS_MOMENTS, all.sum, origin, all.other);
  const real distance = own.pivot - centred.pivot;
  centred.sum = own.sum + own.other * distance * distance;
  return centred;
}

/* The lanes agree on a pivot first, which costs far less than a merge at each level. */
static inline partial merge_lanes(rows_reduction how, partial own, int lanes) {
  if (how == ROWS_MOMENTS) {
    own = centre_lanes(own, lanes);
  } else if (has_pivot(how)) {
    real pivot = own.pivot;
    EACH_LEVEL (apart, lanes)
      pivot = partial_larger(how, pivot, KILN_SHUFFLE_XOR(pivot, apart));
    own = partial_moved(how, own, pivot);
  }
  return add_lanes(how, own, lanes);
}

/* The merge of `count` results, each given by an expression in `entry`. The group's lanes share
 * them out. */
#define MERGE_ENTRIES(how, lanes, entry, count, ...)                                               \
  ({                                                                                               \
    partial merged_ = empty_partial(how);                                                          \
    for (int entry = kiln_lane() & ((lanes) - 1); (entry) < (count); (entry) += (lanes))           \
      merged_ = merge_partial(how, merged_, __VA_ARGS__);                                          \
    merge_lanes(how, merged_, lanes);                                                              \
  })

#endif
