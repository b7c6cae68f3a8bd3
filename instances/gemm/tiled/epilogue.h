/* Each thread stores its own accumulators, a line along d's vectors at a time. */
#ifndef KILN_GEMM_TILED_EPILOGUE_H
#define KILN_GEMM_TILED_EPILOGUE_H

#include "gemm/gpu/split_k.h"
#include "gemm/tiled/mainloop.h"

static inline acc_t *accumulator_at(accumulators acc, int line, int along) {
  return D_AXIS == AXIS_N ? &acc[line][along] : &acc[along][line];
}

/* Each line is shifted to the front of `acc`, so that the epilogue is compiled for only one. */
KILN_GLUE void store_tile(const gemm_args *args, result_locator *locate, const work_tile *work,
                          accumulators acc) {
  enum { LINES = D_AXIS == AXIS_N ? ROWS : COLUMNS, LENGTH = ROWS * COLUMNS / LINES };
  KILN_NO_UNROLL
  for (int line = 0; line < LINES; line++) {
    KILN_FOR (v, LENGTH / D_VECTOR) {
      acc_t vector[D_VECTOR];
      KILN_FOR (i, D_VECTOR)
        vector[i] = *accumulator_at(acc, 0, v * D_VECTOR + i);
      const int row = position_of(AXIS_M, D_AXIS == AXIS_N ? line : v * D_VECTOR);
      const int column = position_of(AXIS_N, D_AXIS == AXIS_N ? v * D_VECTOR : line);
      store_vector(args, locate, work, work->tile[AXIS_M] * TILE_M + row,
                   work->tile[AXIS_N] * TILE_N + column, vector);
    }
    KILN_FOR (next, LINES - 1)
      KILN_FOR (i, LENGTH)
        *accumulator_at(acc, next, i) = *accumulator_at(acc, next + 1, i);
  }
}

#endif
