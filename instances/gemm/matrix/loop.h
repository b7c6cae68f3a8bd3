/* Each wave sums its part of the tile on the matrix cores, from a ring of stages. */
#ifndef KILN_GEMM_MATRIX_LOOP_H
#define KILN_GEMM_MATRIX_LOOP_H

#include "gemm/args.h"

enum { A_AXIS = A_VECTOR_DIM_IS_K, B_AXIS = B_VECTOR_DIM_IS_K };
enum { RUN = sizeof(d_t) == 2 ? 8 : 4, RUN_AXIS = AXIS_N };

/* Whether neighbouring threads store along M, for an op whose d may be nearer along that. */
#ifndef STORES_DOWN
#define STORES_DOWN false
#endif

#include "gemm/gpu/output.h"
#include "gemm/matrix/staging.h"

/* A wave's squares of 16 x 16 interleave with the other waves'. */
enum {
  DOWN = TILE_M / (16 * WAVES_M),
  ACROSS = TILE_N / (16 * WAVES_N),
  STEP_K = KILN_STEP_BYTES / SIZE
};

static inline int wave_start(int axis) {
  const kiln_index wave = kiln_div(kiln_thread(), KILN_WAVE);
  return 16 * (int)(axis == AXIS_M ? kiln_div(wave, WAVES_N) : kiln_mod(wave, WAVES_N));
}

static inline kiln_fragment a_fragment(const char *stage, int i, int k) {
  return kiln_load_fragment(stage, shared_offset, lines_run_along_k(A), A,
                            i * 16 * WAVES_M + wave_start(AXIS_M), k);
}

static inline kiln_fragment b_fragment(const char *stage, int j, int k) {
  return kiln_load_fragment(stage, shared_offset, lines_run_along_k(B), B,
                            j * 16 * WAVES_N + wave_start(AXIS_N), k);
}

static inline void multiply(const char *stage, kiln_lane_sums sums[DOWN][ACROSS]) {
  KILN_FOR (pass, TILE_K / STEP_K) {
    kiln_fragment a[DOWN], b[ACROSS];
    KILN_FOR (i, DOWN)
      a[i] = a_fragment(stage, i, pass * STEP_K);
    KILN_FOR (j, ACROSS)
      b[j] = b_fragment(stage, j, pass * STEP_K);
    KILN_FOR (j, ACROSS)
      KILN_FOR (i, DOWN)
        kiln_matrix_step(&a[i], &b[j], &sums[i][j]);
  }
}

static inline int after(int stage) {
  return stage == (STAGES - 1) * STAGE_BYTES ? 0 : stage + STAGE_BYTES;
}

KILN_GLUE void sum_steps(const gemm_args *args, const gemm_job *job, char *shared,
                         kiln_lane_sums sums[DOWN][ACROSS]) {
  const gemm_steps steps = steps_of(&args->walk, SPLIT ? job->split : 0);
  const source from = source_of(args, job);
  held in_flight;
  int filled = 0, read = 0;
  KILN_NO_UNROLL
  for (int i = 0; i < STAGES - 1; i++, filled += STAGE_BYTES) {
    if (i < steps.count) {
      begin_step(&from, steps.first + i, shared + filled, &in_flight);
      end_step(&in_flight, shared + filled);
    }
    commit_step();
  }
  KILN_NO_UNROLL
  for (kiln_index i = 0; i < steps.count; i++, filled = read, read = after(read)) {
    const bool more = i + STAGES - 1 < steps.count;
    await_oldest_step();
    if (more)
      begin_step(&from, steps.first + i + STAGES - 1, shared + filled, &in_flight);
    commit_step();
    multiply(shared + read, sums);
    if (more)
      end_step(&in_flight, shared + filled);
  }
}

/* Through shared memory, a band of rows at a time, so that each store is wide. The bands take turns
 * at the front. */
KILN_GLUE void emit_sums(const gemm_args *args, const gemm_job *job, sum_t *band,
                         kiln_lane_sums sums[DOWN][ACROSS]) {
  enum { HEIGHT = 16 * WAVES_M, PITCH = TILE_N + 8, RUNS = TILE_N / RUN };
  sum_t *mine = band + wave_start(AXIS_M) * PITCH + wave_start(AXIS_N);
  KILN_NO_UNROLL
  for (int top = 0; top < TILE_M; top += HEIGHT) {
    kiln_sync();
    KILN_FOR (j, ACROSS) {
      KILN_FOR (i, KILN_LANE_SUMS)
        mine[kiln_sum_row(kiln_lane(), i) * PITCH + j * 16 * WAVES_N +
             kiln_sum_column(kiln_lane(), i)] = sums[0][j].at[i];
      KILN_FOR (next, DOWN - 1)
        sums[next][j] = sums[next + 1][j];
    }
    kiln_sync();
    KILN_NO_UNROLL
    for (int i = kiln_thread(); i < HEIGHT * RUNS; i += KILN_THREADS) {
      const int row = (int)(STORES_DOWN ? kiln_mod(i, HEIGHT) : kiln_div(i, RUNS));
      const int column = (int)(STORES_DOWN ? kiln_div(i, HEIGHT) : kiln_mod(i, RUNS)) * RUN;
      sum_t run[RUN];
      load_sums(run, band + row * PITCH + column, RUN);
      emit_run(args, job, job->tile[AXIS_M] * TILE_M + top + row,
               job->tile[AXIS_N] * TILE_N + column, run);
    }
  }
}

/* The body of the kernel `run`. */
KILN_GLUE void run_jobs(const gemm_args *args) {
  KILN_DYNAMIC_SHARED(shared);
  begin_run();
  EACH_JOB (index, *args) {
    const gemm_job job = job_at(args, index);
    kiln_lane_sums sums[DOWN][ACROSS] = {};
    sum_steps(args, &job, shared, sums);
    emit_sums(args, &job, (sum_t *)shared, sums);
    kiln_sync();
  }
}

#endif
