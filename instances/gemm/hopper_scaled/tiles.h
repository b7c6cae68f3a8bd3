/* The tiles that a block takes, and where their scales are in shared memory. */
#ifndef KILN_GEMM_HOPPER_SCALED_TILES_H
#define KILN_GEMM_HOPPER_SCALED_TILES_H

#include "gemm/gpu/group_scheduler.h"
#include "gemm/hopper/tiles.h"
#include "gemm/hopper_scaled/args.h"

enum {
  GROUPED = GROUPS_IS_M   ? AXIS_M
            : GROUPS_IS_K ? BY_TERMS
                          : NO_AXIS,
  /* A stage's scales are those of its rows, and then one for each run of columns. */
  STAGE_SCALES = TILE_M + TILE_N / SCALE_COLUMNS,
  SCALES_AT = BARRIERS_AT + KILN_PIPELINE_BYTES(16)
};

static inline float *scales_in(char *shared, int stage) {
  return (float *)(shared + SCALES_AT + stage * SCALE_BYTES);
}

/* A whole warp calls it. Returns false past the last tile. */
KILN_GLUE bool find_tile(const hopper_scaled_args *args, group_window *window, kiln_index index,
                         block_tile *tile) {
  const gemm_args *gemm = &args->plain.hopper.gemm;
  work_tile work = {0};
  if (!find_work_tile(gemm, &args->groups, GROUPED, TILE_M * CLUSTER_M, window, index, &work))
    return false;
  *tile = block_tile_in(work, k_range_of(gemm, k_part_of(&work)));
  tile->start[AXIS_M] += first_along(&work, GROUPED, AXIS_M);
  if (GROUPS_IS_K)
    tile->k = (k_range){0, kiln_ceil_div(work.end - work.first, TILE_K)};
  return true;
}

#define EACH_TILE(tile, args)                                                                      \
  group_window window_ = {0};                                                                      \
  block_tile tile;                                                                                 \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index index_ = first_work_tile(); find_tile(args, &window_, index_, &(tile));          \
       index_ += kiln_div(kiln_blocks(), CLUSTER))

#endif
