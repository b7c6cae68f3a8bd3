/* Shares: the coordinates of a shape that one owner, a thread or a block, gets. */
#ifndef KILN_LAYOUT_SHARE_H
#define KILN_LAYOUT_SHARE_H

#include "kiln/layout/strided.h"

/* Steps say, for each leaf, how many consecutive elements an owner takes before the next owner's
 * turn. A step of 0 is the owner's whole share. */
#define KILN_RAKED ((kiln_tuple){.leaves = KILN_LEAVES, .at = {1, 1, 1, 1, 1, 1, 1, 1}})
#define KILN_PACKED ((kiln_tuple){.leaves = KILN_LEAVES})

/* Maps the coordinates of `shape` into a parent shape, leaf by leaf. Where the parent does not
 * divide evenly, `shape` is rounded up and some coordinates land at or past `limit`. */
typedef struct kiln_share {
  kiln_tuple shape;
  kiln_index origin[KILN_LEAVES];
  kiln_index run[KILN_LEAVES]; /* less one, so that a share of zeros changes nothing */
  kiln_index gap[KILN_LEAVES]; /* the other owners' elements between two of its runs */
  kiln_index limit[KILN_LEAVES];
} kiln_share;

/* The share of the owner at `owner` among `owners`, each of whom gets `each`. */
static inline kiln_share kiln_deal(kiln_tuple parent, kiln_tuple each, kiln_tuple owners,
                                   kiln_tuple owner, kiln_tuple steps) {
  kiln_share share = {.shape = each};
  KILN_FOR (i, KILN_LEAVES) {
    share.origin[i] = owner.at[i] * (steps.at[i] ? steps.at[i] : each.at[i]);
    share.run[i] = kiln_max(steps.at[i], 1) - 1;
    share.gap[i] = steps.at[i] * kiln_max(owners.at[i] - 1, 0);
    share.limit[i] = parent.at[i] + (i >= parent.leaves);
  }
  return share;
}

/* kiln_partition for a thread that is given by its coordinate. */
static inline kiln_share kiln_partition_at(kiln_tuple shape, kiln_tuple threads, kiln_tuple thread,
                                           kiln_tuple steps) {
  kiln_tuple each = shape;
  KILN_FOR (i, KILN_LEAVES) {
    const kiln_index run = kiln_max(steps.at[i], 1);
    each.at[i] = kiln_ceil_div(shape.at[i], kiln_max(threads.at[i], 1) * run) * run;
  }
  return kiln_deal(shape, each, threads, thread, steps);
}

/* One thread's share of a shape. `threads` nests as the shape does; both it and the steps should
 * be constants. */
static inline kiln_share kiln_partition(kiln_tuple shape, kiln_tuple threads, kiln_index thread,
                                        kiln_tuple steps) {
  return kiln_partition_at(shape, threads, kiln_unpack(threads, kiln_max(thread, 0)), steps);
}

/* How many tiles cover a shape, along each leaf. */
static inline kiln_tuple kiln_tile_counts(kiln_tuple shape, kiln_tuple tile) {
  kiln_tuple counts = shape;
  KILN_FOR (i, KILN_LEAVES)
    counts.at[i] = kiln_ceil_div(shape.at[i], kiln_max(tile.at[i], 1));
  return counts;
}

/* One block's share of a shape. `block` is a coordinate within kiln_tile_counts, and each step
 * divides the tile. */
static inline kiln_share kiln_tile(kiln_tuple shape, kiln_tuple tile, kiln_tuple block,
                                   kiln_tuple steps) {
  return kiln_deal(shape, tile, kiln_tile_counts(shape, tile), block, steps);
}

static inline kiln_fault kiln_steps_fault(kiln_tuple shape, kiln_tuple steps) {
  /* KILN_RAKED and KILN_PACKED have no brackets, and suit any shape. */
  const bool any = steps.leaves == KILN_LEAVES && steps.opens == 0;
  kiln_fault fault = kiln_demand(NULL, any || kiln_congruent(shape, steps),
                                 "the steps do not nest as the shape does");
  KILN_EACH_LEAF (i, shape.leaves)
    fault = kiln_demand(fault, steps.at[i] >= 0, "a step is negative");
  return fault;
}

static inline kiln_fault kiln_partition_fault(kiln_tuple shape, kiln_tuple threads,
                                              kiln_index thread, kiln_tuple steps) {
  kiln_fault fault = kiln_demand(NULL, kiln_congruent(shape, threads),
                                 "the threads do not nest as the shape does");
  KILN_EACH_LEAF (i, threads.leaves)
    fault = kiln_demand(fault, threads.at[i] >= 1, "a leaf has no threads");
  fault = kiln_demand(fault, thread >= 0 && thread < kiln_size(threads),
                      "the thread id is out of range");
  return fault ? fault : kiln_steps_fault(shape, steps);
}

static inline kiln_fault kiln_tile_fault(kiln_tuple shape, kiln_tuple tile, kiln_tuple block,
                                         kiln_tuple steps) {
  kiln_fault fault = kiln_demand(kiln_steps_fault(shape, steps), kiln_congruent(shape, tile),
                                 "the tile does not nest as the shape does");
  KILN_EACH_LEAF (i, tile.leaves) {
    fault = kiln_demand(fault, tile.at[i] >= 1, "a leaf of the tile is empty");
    fault = kiln_demand(fault, kiln_mod(tile.at[i], kiln_max(steps.at[i], 1)) == 0,
                        "a step does not divide the tile");
  }
  fault =
      kiln_demand(fault, kiln_congruent(shape, block), "the block does not nest as the shape does");
  return kiln_demand(fault, kiln_inside(kiln_tile_counts(shape, tile), block),
                     "the block is out of range");
}

/* Where a coordinate of the share lies in its parent. */
static inline kiln_tuple kiln_lift(kiln_share share, kiln_tuple coord) {
  KILN_FOR (i, KILN_LEAVES)
    coord.at[i] += share.origin[i] + kiln_div(coord.at[i], share.run[i] + 1) * share.gap[i];
  return coord;
}

/* The guard: whether a lifted coordinate is within the share's parent. */
static inline bool kiln_within(kiln_share share, kiln_tuple lifted) {
  bool within = true;
  KILN_FOR (i, KILN_LEAVES)
    within &= lifted.at[i] < share.limit[i];
  return within;
}

#endif
