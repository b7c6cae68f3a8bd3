/* Shares: the coordinates of a shape that one owner, a thread or a block, gets. */
#ifndef KILN_LAYOUT_SHARE_H
#define KILN_LAYOUT_SHARE_H

#include "kiln/layout/tuple.h"

/* Steps say, for each leaf, how many consecutive elements an owner takes before the next owner's
 * turn. A step of 0 is the owner's whole share. */
#define KILN_RAKED ((kiln_tuple){.leaves = KILN_LEAVES, .at = {1, 1, 1, 1, 1, 1, 1, 1}})
#define KILN_PACKED ((kiln_tuple){.leaves = KILN_LEAVES})

/* Maps the coordinates of `shape` into a parent shape, leaf by leaf. Where the parent does not
 * divide evenly, `shape` is rounded up and some coordinates land at or past `limit`. */
typedef struct kiln_share {
  kiln_tuple shape;
  kiln_index origin[KILN_LEAVES];
  kiln_index step[KILN_LEAVES];
  kiln_index period[KILN_LEAVES]; /* between the starts of two of its runs */
  kiln_index limit[KILN_LEAVES];
} kiln_share;

/* The share of the owner at `owner` among `owners`, each of whom gets `each`. */
static inline kiln_share kiln_deal(kiln_tuple parent, kiln_tuple each, kiln_tuple owners,
                                   kiln_tuple owner, kiln_tuple steps) {
  kiln_share share = {.shape = each};
  KILN_EACH_LEAF (i, parent.leaves) {
    share.origin[i] = owner.at[i] * (steps.at[i] ? steps.at[i] : each.at[i]);
    share.step[i] = steps.at[i];
    share.period[i] = steps.at[i] * owners.at[i];
    share.limit[i] = parent.at[i];
  }
  return share;
}

/* One thread's share of a shape. `threads` nests as the shape does; both it and the steps should
 * be constants. */
static inline kiln_share kiln_partition(kiln_tuple shape, kiln_tuple threads, kiln_index thread,
                                        kiln_tuple steps) {
  kiln_tuple each = shape;
  KILN_EACH_LEAF (i, shape.leaves) {
    const kiln_index run = kiln_max(steps.at[i], 1);
    each.at[i] = kiln_ceil_div(shape.at[i], threads.at[i] * run) * run;
  }
  return kiln_deal(shape, each, threads, kiln_unpack(threads, thread), steps);
}

/* How many tiles cover a shape, along each leaf. */
static inline kiln_tuple kiln_tile_counts(kiln_tuple shape, kiln_tuple tile) {
  kiln_tuple counts = shape;
  KILN_EACH_LEAF (i, shape.leaves)
    counts.at[i] = kiln_ceil_div(shape.at[i], tile.at[i]);
  return counts;
}

/* One block's share of a shape. `block` is a coordinate within kiln_tile_counts, and each step
 * divides the tile. */
static inline kiln_share kiln_tile(kiln_tuple shape, kiln_tuple tile, kiln_tuple block,
                                   kiln_tuple steps) {
  return kiln_deal(shape, tile, kiln_tile_counts(shape, tile), block, steps);
}

/* Where a coordinate of the share lies in its parent. */
static inline kiln_tuple kiln_lift(kiln_share share, kiln_tuple coord) {
  KILN_EACH_LEAF (i, share.shape.leaves) {
    const kiln_index runs = share.step[i] ? kiln_div(coord.at[i], share.step[i]) : 0;
    coord.at[i] = share.origin[i] + runs * share.period[i] + (coord.at[i] - runs * share.step[i]);
  }
  return coord;
}

/* The guard: whether a lifted coordinate is within the share's parent. */
static inline bool kiln_within(kiln_share share, kiln_tuple lifted) {
  bool within = true;
  KILN_EACH_LEAF (i, share.shape.leaves)
    within &= lifted.at[i] < share.limit[i];
  return within;
}

#endif
