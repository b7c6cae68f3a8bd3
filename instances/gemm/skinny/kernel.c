/* A few rows of a times a long b. Each element of b is used by one thread, so it skips shared
 * memory. The threads share out N and K, and add up across K at the end. */
#include "gemm/args.h"

enum { A_AXIS = NO_AXIS, B_AXIS = B_VECTOR_DIM_IS_K, RUN = 1, RUN_AXIS = AXIS_N };

#include "gemm/gpu/loader.h"
#include "gemm/gpu/output.h"

enum {
  THREADS_N = TILE_N / PATCH_N,
  THREADS_K = KILN_THREADS / THREADS_N,
  A_THREADS_K = STEP < KILN_THREADS ? STEP : KILN_THREADS,
  A_THREADS_M = KILN_THREADS / A_THREADS_K < TILE_M ? KILN_THREADS / A_THREADS_K : TILE_M,
  A_LOADS = TILE_M * STEP / (A_THREADS_M * A_THREADS_K)
};

static const loader a_copy = {.role = A,
                              .tile = {TILE_M, STEP},
                              .threads = {A_THREADS_M, A_THREADS_K},
                              .slice = {1, 1},
                              .first = DEPTH,
                              .axis = DEPTH,
                              .vector = 1};

static const loader b_copy = {.role = B,
                              .tile = {TILE_N, STEP},
                              .threads = {THREADS_N, THREADS_K},
                              .slice = {PATCH_N, PATCH_K},
                              .first = B_AXIS,
                              .axis = B_AXIS,
                              .vector = B_VECTOR};

typedef struct held {
  kiln_vector a[A_LOADS], b[LOADS];
} held;

KILN_GLUE void fetch(const source *from, kiln_index step, held *to) {
  load_tile(b_copy, from, step, to->b);
  load_tile(a_copy, from, step, to->a);
}

static inline void stage_a(const held *from, sum_t *rows) {
  KILN_FOR (i, A_LOADS) {
    const spot at = spot_of(a_copy, i, 0);
    if (takes_part(a_copy))
      rows[at.at[OUTER] * STEP + at.at[DEPTH]] = widen(kiln_vector_get(from->a[i], SIZE, 0));
  }
}

static inline void multiply(const sum_t *rows, const held *from, sum_t sums[TILE_M][PATCH_N]) {
  sum_t b[PATCH_N][PATCH_K];
  KILN_FOR (n, PATCH_N)
    KILN_FOR (k, PATCH_K)
      b[n][k] = widen(B_VECTOR_DIM_IS_K ? kiln_vector_get(from->b[n], SIZE, k)
                                        : kiln_vector_get(from->b[k], SIZE, n));
  KILN_FOR (m, TILE_M) {
    sum_t a[PATCH_K];
    load_sums(a, rows + m * STEP + spot_of(b_copy, 0, 0).at[DEPTH], PATCH_K);
    KILN_FOR (k, PATCH_K)
      KILN_FOR (n, PATCH_N)
        sums[m][n] += a[k] * b[n][k];
  }
}

KILN_GLUE void sum_steps(const gemm_args *args, const gemm_job *job, sum_t *shared,
                         sum_t sums[TILE_M][PATCH_N]) {
  const gemm_steps steps = steps_of(&args->walk, SPLIT ? job->split : 0);
  const source from = source_of(args, job);
  held next;
  fetch(&from, steps.first, &next);
  KILN_NO_UNROLL
  for (kiln_index i = 0; i < steps.count; i++) {
    sum_t *rows = shared + (i & 1) * TILE_M * STEP;
    const held now = next;
    if (i + 1 < steps.count)
      fetch(&from, steps.first + i + 1, &next);
    stage_a(&now, rows);
    kiln_sync();
    multiply(rows, &now, sums);
  }
}

/* A few rows at a time, which take turns at the front. */
KILN_GLUE void emit_sums(const gemm_args *args, const gemm_job *job, sum_t *shared,
                         sum_t sums[TILE_M][PATCH_N]) {
  enum { OUTPUTS_A_TURN = REDUCED_ROWS * TILE_N };
  const spot mine = spot_of(b_copy, 0, 0);
  const int layer = mine.at[DEPTH] / PATCH_K;
  KILN_NO_UNROLL
  for (int top = 0; top < (int)args->data.size[AXIS_M]; top += REDUCED_ROWS) {
    kiln_sync();
    /* The exclusive or spreads a wave's layers over the banks. */
    KILN_FOR (m, REDUCED_ROWS)
      store_sums(shared + layer * OUTPUTS_A_TURN + m * TILE_N +
                     (mine.at[OUTER] ^ layer % THREADS_N * PATCH_N),
                 sums[m], PATCH_N);
    KILN_FOR (m, TILE_M - REDUCED_ROWS)
      KILN_FOR (n, PATCH_N)
        sums[m][n] = sums[m + REDUCED_ROWS][n];
    kiln_sync();
    KILN_NO_UNROLL
    for (int i = kiln_thread(); i < OUTPUTS_A_TURN; i += KILN_THREADS) {
      sum_t total = 0;
      KILN_FOR (from, THREADS_K)
        total += shared[from * OUTPUTS_A_TURN + (i ^ from % THREADS_N * PATCH_N)];
      emit_run(args, job, top + i / TILE_N, job->tile[AXIS_N] * TILE_N + i % TILE_N, &total);
    }
  }
}

KILN_KERNEL(run, gemm_args) {
  KILN_DYNAMIC_SHARED(shared);
  kiln_await_launch();
  /* Bound by memory, it loses nothing if the next launch's blocks are spread unevenly. */
  kiln_admit_launch();
  EACH_JOB (index, *args) {
    const gemm_job job = job_at(args, index);
    sum_t sums[TILE_M][PATCH_N] = {{0}};
    sum_steps(args, &job, (sum_t *)shared, sums);
    emit_sums(args, &job, (sum_t *)shared, sums);
    kiln_sync();
  }
}

KILN_KERNEL(finish, gemm_args) {
  finish_splits(args);
}
