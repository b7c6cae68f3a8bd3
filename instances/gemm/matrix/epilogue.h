/* The accumulators go through shared memory, a band of rows at a time, so that stores are wide. */
#ifndef KILN_GEMM_MATRIX_EPILOGUE_H
#define KILN_GEMM_MATRIX_EPILOGUE_H

#include "gemm/gpu/split_k.h"
#include "gemm/matrix/mainloop.h"

/* Neighbouring threads store along `thread_axis`. Each band is shifted to the front of `acc`, so
 * that the epilogue is compiled once. With `grouped`, the rows are those of the work tile's group.
 */
KILN_GLUE void store_rows(const gemm_args *args, result_locator *locate, const work_tile *work,
                          int thread_axis, bool grouped, char *shared, totals acc) {
  enum { HEIGHT = KILN_MMA_SIDE * WAVES_M, PITCH = TILE_N + 8, ROW_VECTORS = TILE_N / D_VECTOR };
  acc_t *band = (acc_t *)shared;
  acc_t *mine = band + mma_start(AXIS_M, 0) * PITCH + mma_start(AXIS_N, 0);
  KILN_NO_UNROLL
  for (int top = 0; top < TILE_M; top += HEIGHT) {
    kiln_sync();
    KILN_FOR (j, MMAS_N) {
      KILN_FOR (i, KILN_MMA_LANE_ACCUMULATORS)
        mine[kiln_mma_row(TYPE, kiln_lane(), i) * PITCH + j * KILN_MMA_SIDE * WAVES_N +
             kiln_mma_column(kiln_lane(), i)] = acc[0][j].at[i];
      KILN_FOR (next, MMAS_M - 1)
        acc[next][j] = acc[next + 1][j];
    }
    kiln_sync();
    KILN_NO_UNROLL
    for (int i = kiln_thread(); i < HEIGHT * ROW_VECTORS; i += KILN_THREADS) {
      const bool down = thread_axis == AXIS_M;
      const int row = (int)(down ? kiln_mod(i, HEIGHT) : kiln_div(i, ROW_VECTORS));
      const int column = (int)(down ? kiln_div(i, HEIGHT) : kiln_mod(i, ROW_VECTORS)) * D_VECTOR;
      acc_t vector[D_VECTOR];
      load_accumulators(vector, band + row * PITCH + column, D_VECTOR);
      const kiln_index in_d = (grouped ? work->first : 0) + work->tile[AXIS_M] * TILE_M + top + row;
      if (!grouped || in_d < work->end)
        store_vector(args, locate, work, in_d, work->tile[AXIS_N] * TILE_N + column, vector);
    }
  }
}

KILN_GLUE void store_tile(const gemm_args *args, result_locator *locate, const work_tile *work,
                          int thread_axis, char *shared, totals acc) {
  store_rows(args, locate, work, thread_axis, false, shared, acc);
}

#endif
