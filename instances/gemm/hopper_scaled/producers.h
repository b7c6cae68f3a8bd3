/* The warp that fills the stages by TMA, and the one that adds their blocks' scales. */
#ifndef KILN_GEMM_HOPPER_SCALED_PRODUCERS_H
#define KILN_GEMM_HOPPER_SCALED_PRODUCERS_H

#include "gemm/gpu/wgmma_scales.h"
#include "gemm/hopper/producer.h"
#include "gemm/hopper_scaled/tiles.h"
#include "kiln/kernel/cp_async.h"

/* All the lanes find the tiles, and one loads them. */
KILN_GLUE void produce_operands(const hopper_scaled_args *args, const hopper_op *op,
                                const char *shared) {
  const hopper_args *hopper = &args->plain.hopper;
  const uint64_t policies[] = {kiln_l2_policy(hopper->streamed[A]),
                               kiln_l2_policy(hopper->streamed[B])};
  kiln_pipeline pipe = pipeline_in(shared);
  EACH_TILE(tile, args) {
    if (kiln_lane() == 0)
      load_stages(hopper, op, &tile, shared, policies, &pipe);
    kiln_sync_warp();
  }
  if (kiln_lane() == 0)
    kiln_pipeline_tail(&pipe);
}

/* The planner has checked that these scales are f32, and that their offsets have 32 bits. */
KILN_GLUE void produce_scales(const hopper_scaled_args *args, char *shared) {
  enum { ROW_LOADS = (TILE_M + 31) / 32, LOADS = ROW_LOADS + (STAGE_SCALES - TILE_M + 31) / 32 };
  const gemm_data *data = &args->plain.hopper.gemm.data;
  kiln_pipeline pipe = pipeline_in(shared);
  EACH_TILE(tile, args) {
    int offsets[LOADS];
    KILN_FOR (i, LOADS) {
      const int role = i < ROW_LOADS ? A : B, place = 32 * (i - role * ROW_LOADS) + kiln_lane();
      const gemm_scaling *by = &args->scaling[role];
      const int row = scaled_row(data, groups_along(&args->groups, GROUPED, role), role,
                                 tile.start[role] + place * (role == A ? 1 : SCALE_COLUMNS));
      offsets[i] = row < 0 ? -1 : (int)scale_offset(by, &by->scale, &tile.work.batch, row, 0);
    }
    KILN_NO_UNROLL
    for (int step = 0; step < tile.k.count; step++, kiln_pipeline_advance(&pipe)) {
      kiln_pipeline_wait_empty(&pipe);
      KILN_FOR (i, LOADS) {
        const int role = i < ROW_LOADS ? A : B;
        const int place = role * TILE_M + 32 * (i - role * ROW_LOADS) + kiln_lane();
        const gemm_scaling *by = &args->scaling[role];
        const int deep = kiln_divide((tile.k.first + step) * TILE_K, by->block[DEPTH]) *
                         (int)by->scale.strides[DEPTH];
        if (place < (role == A ? (int)TILE_M : (int)STAGE_SCALES))
          kiln_cp_async(scales_in(shared, pipe.stage) + place,
                        (const float *)by->scale.data + (uint32_t)(kiln_max(offsets[i], 0) + deep),
                        4, offsets[i] >= 0);
      }
      kiln_mbarrier_track_cp_async(kiln_pipeline_full(&pipe, pipe.stage));
      kiln_pipeline_publish(&pipe);
    }
  }
}

#endif
