/* Applies the scales of rows and of columns to a warp's whole sums, as wgmma lays them out. */
#ifndef KILN_GEMM_GPU_WGMMA_SCALES_H
#define KILN_GEMM_GPU_WGMMA_SCALES_H

#include "gemm/gpu/scales.h"
#include "kiln/kernel/mma.h"
#include "kiln/kernel/ptx.h"

/* The axis that has groups, or NULL. */
static inline const gemm_groups *groups_along(const gemm_groups *groups, int grouped, int axis) {
  return grouped == axis ? groups : NULL;
}

/* The sums of `top`'s 16 rows. */
KILN_GLUE void apply_row_scales(const gemm_data *data, const gemm_scaling *by,
                                const gemm_groups *groups, const gemm_batch *batch, int top,
                                float *acc) {
  if (!by->scale.data)
    return;
  float scales[2];
  KILN_FOR (h, 2)
    scales[h] =
        outer_scale(data, by, groups, A, batch, top + kiln_mma_row(TYPE, kiln_lane(), 2 * h));
  KILN_FOR (i, TILE_N / 2)
    acc[i] *= scales[i / 2 % 2];
}

/* The sums of `mmas` such rows. Each lane loads a few columns' scales, and the lanes pass them
 * round. */
KILN_GLUE void apply_column_scales(const gemm_data *data, const gemm_scaling *by,
                                   const gemm_groups *groups, const gemm_batch *batch, int left,
                                   int mmas, float (*acc)[TILE_N / 2]) {
  if (!by->scale.data)
    return;
  float held[(TILE_N + 31) / 32];
  KILN_FOR (i, (TILE_N + 31) / 32)
    held[i] = outer_scale(data, by, groups, B, batch, left + 32 * i + kiln_lane());
  KILN_FOR (i, TILE_N / 4) {
    const int first = i / 2 * 4 + i % 2;
    const float scale = KILN_SHUFFLE(held[i / 8], kiln_mma_column(kiln_lane(), first) % 32);
    KILN_FOR (m, mmas)
      acc[m][first] *= scale, acc[m][first + 2] *= scale;
  }
}

/* At a tile's start, so that its end does not wait for memory. */
KILN_GLUE void prefetch_scales(const gemm_data *data, const gemm_scaling *by, int role,
                               const gemm_batch *batch, int first) {
  const kiln_index row = kiln_min(first + kiln_thread(), (kiln_index)data->size[role] - 1);
  if (by->scale.data && kiln_thread() < (role == A ? (int)TILE_M : (int)TILE_N))
    __asm__ volatile("prefetch.L1 [%0];" ::"l"(
        by->scale.data +
        kiln_type_bytes(by->scale.type, scale_offset(by, &by->scale, batch, row, 0))));
  kiln_sync_warp();
}

#endif
