/* The scales of a tile's rows and columns, for whole sums that are laid out as wgmma's are. They
 * are loaded when the tile starts, so that its end does not wait for memory. */
#ifndef KILN_GEMM_GPU_WGMMA_SCALES_H
#define KILN_GEMM_GPU_WGMMA_SCALES_H

#include "gemm/gpu/scales.h"
#include "kiln/kernel/mma.h"

/* Each lane has a few, and the lanes pass them round. A warp has 16 rows of each of `mmas` wgmmas.
 */
typedef struct outer_scales {
  uint32_t rows[2], columns[(TILE_N + 31) / 32];
} outer_scales;

/* The groups, if they divide this axis. */
static inline const gemm_groups *groups_along(const gemm_groups *groups, int grouped, int axis) {
  return grouped == axis ? groups : NULL;
}

KILN_GLUE void load_row_scales(const gemm_data *data, const gemm_scaling *by,
                               const gemm_groups *groups, const gemm_batch *batch, int top,
                               int mmas, outer_scales *to) {
  KILN_FOR (i, (mmas + 1) / 2)
    to->rows[i] = load_outer_scale(data, by, groups, A, batch,
                                   top + (2 * i + kiln_lane() / 16) * 64 + kiln_lane() % 16);
}

KILN_GLUE void load_column_scales(const gemm_data *data, const gemm_scaling *by,
                                  const gemm_groups *groups, const gemm_batch *batch, int left,
                                  outer_scales *to) {
  KILN_FOR (i, (TILE_N + 31) / 32)
    to->columns[i] = load_outer_scale(data, by, groups, B, batch, left + 32 * i + kiln_lane());
}

KILN_GLUE void apply_row_scales(const gemm_scaling *by, const outer_scales *held, int mmas,
                                float (*acc)[TILE_N / 2]) {
  if (!by->scale.data)
    return;
  KILN_FOR (m, mmas) {
    const float mine = decode_scale(by->scale.type, held->rows[m / 2]);
    KILN_FOR (h, 2) {
      const float scale = KILN_SHUFFLE(mine, m % 2 * 16 + kiln_mma_row(TYPE, kiln_lane(), 2 * h));
      KILN_FOR (i, TILE_N / 4)
        acc[m][i / 2 * 4 + 2 * h + i % 2] *= scale;
    }
  }
}

KILN_GLUE void apply_column_scales(const gemm_scaling *by, const outer_scales *held, int mmas,
                                   float (*acc)[TILE_N / 2]) {
  if (!by->scale.data)
    return;
  KILN_FOR (i, TILE_N / 4) {
    const int first = i / 2 * 4 + i % 2;
    const float scale = KILN_SHUFFLE(decode_scale(by->scale.type, held->columns[i / 8]),
                                     kiln_mma_column(kiln_lane(), first) % 32);
    KILN_FOR (m, mmas)
      acc[m][first] *= scale, acc[m][first + 2] *= scale;
  }
}

#endif
