/* A few rows of a times a long b. Each element of b is used by one thread, so it skips shared
 * memory. The threads divide N and K between them, and reduce across K at the end. */
#include "gemm/gpu/matrices.h"
#include "gemm/gpu/operand.h"
#include "gemm/gpu/split_k.h"
#include "kiln/kernel/swizzle.h"

enum {
  TILE_K = STEP,
  THREADS_N = TILE_N / PATCH_N,
  THREADS_K = KILN_THREADS / THREADS_N,
  A_THREADS_K = TILE_K < KILN_THREADS ? TILE_K : KILN_THREADS,
  A_THREADS_M = KILN_THREADS / A_THREADS_K < TILE_M ? KILN_THREADS / A_THREADS_K : TILE_M
};

typedef acc_t accumulators[TILE_M][PATCH_N];

static inline kiln_tuple shape_of(int role) {
  return KILN_TUPLE(role == A ? (int)TILE_M : (int)TILE_N, TILE_K);
}

static inline kiln_block_plan copy_of(int role) {
  if (role == A)
    return (kiln_block_plan){.threads = KILN_TUPLE(A_THREADS_M, A_THREADS_K),
                             .slice = KILN_TUPLE(1, 1),
                             .order = order_from(DEPTH),
                             .from = whole_vectors(DEPTH, 1)};
  return (kiln_block_plan){.threads = KILN_TUPLE(THREADS_N, THREADS_K),
                           .slice = KILN_TUPLE(PATCH_N, PATCH_K),
                           .order = order_from(B_VECTOR_DIM_IS_K),
                           .from = whole_vectors(B_VECTOR_DIM_IS_K, B_VECTOR)};
}

/* Where this thread's patch of b starts in the tile. */
static inline kiln_tuple patch_start(void) {
  return kiln_block_coord(shape_of(B), copy_of(B), kiln_thread(), 0);
}

static inline void load_tiles(const gemm_operand operands[2], const work_tile *work,
                              kiln_index k_tile, kiln_held held[2]) {
  const kiln_tensor a = operand_tile(operands, A, shape_of(A), work, k_tile);
  const kiln_tensor b = operand_tile(operands, B, shape_of(B), work, k_tile);
  kiln_block_load(&held[B], &b, copy_of(B), kiln_thread());
  kiln_block_load(&held[A], &a, copy_of(A), kiln_thread());
}

/* An element of this thread's part of a tile. */
KILN_GLUE acc_t held_element(const kiln_held held[2], int role, int outer, int k) {
  const kiln_vector bits = kiln_held_vector(&held[role], shape_of(role), copy_of(role), SIZE,
                                            whole_vectors(DEPTH, 1), KILN_TUPLE(outer, k));
  return widen(kiln_vector_get(bits, SIZE, 0));
}

/* Widened, so that each element is converted once and not by every thread. */
static inline void store_a(const kiln_held held[2], acc_t *rows) {
  enum { ALONG = TILE_K / A_THREADS_K };
  if (!kiln_block_includes(copy_of(A), kiln_thread()))
    return;
  const kiln_share mine = kiln_block_share(shape_of(A), copy_of(A), kiln_thread());
  KILN_FOR (i, TILE_M / A_THREADS_M * ALONG) {
    const kiln_tuple at = kiln_lift(mine, KILN_TUPLE(i / ALONG, i % ALONG));
    rows[at.at[OUTER] * TILE_K + at.at[DEPTH]] = held_element(held, A, i / ALONG, i % ALONG);
  }
}

static inline void multiply(const acc_t *rows, const kiln_held held[2], accumulators acc) {
  acc_t b[PATCH_N][PATCH_K];
  KILN_FOR (i, PATCH_N * PATCH_K)
    b[i / PATCH_K][i % PATCH_K] = held_element(held, B, i / PATCH_K, i % PATCH_K);
  KILN_FOR (m, TILE_M) {
    acc_t a[PATCH_K];
    load_accumulators(a, rows + m * TILE_K + patch_start().at[DEPTH], PATCH_K);
    KILN_FOR (k, PATCH_K)
      KILN_FOR (n, PATCH_N)
        acc[m][n] += a[k] * b[n][k];
  }
}

KILN_GLUE void mainloop(const gemm_args *args, const work_tile *work,
                        const gemm_operand operands[2], acc_t *shared, accumulators acc) {
  const k_range k = k_range_of(args, SPLIT ? work->split : 0);
  kiln_held next[2];
  load_tiles(operands, work, k.first, next);
  KILN_NO_UNROLL
  for (kiln_index i = 0; i < k.count; i++) {
    acc_t *rows = shared + (i & 1) * TILE_M * TILE_K;
    const kiln_held now[2] = {next[A], next[B]};
    if (i + 1 < k.count)
      load_tiles(operands, work, k.first + i + 1, next);
    store_a(now, rows);
    kiln_sync();
    multiply(rows, now, acc);
  }
}

/* Reduces over the threads along K, a few rows at a time, which are shifted to the front. */
KILN_GLUE void store_tile(const gemm_args *args, const work_tile *work, acc_t *shared,
                          accumulators acc) {
  enum { BAND = REDUCED_ROWS * TILE_N };
  /* Each of those threads has a row, and the swizzle spreads a wave's rows over the banks. */
  const kiln_shared_tile partials = {
      {THREADS_K, BAND}, 1, {.vector = PATCH_N, .rows_per_phase = 1, .phases = THREADS_N}};
  const kiln_tuple mine = patch_start();
  const int row = (int)kiln_div(mine.at[DEPTH], PATCH_K);
  KILN_NO_UNROLL
  for (int top = 0; top < (int)args->data.size[AXIS_M]; top += REDUCED_ROWS) {
    kiln_sync();
    KILN_FOR (m, REDUCED_ROWS)
      store_accumulators(shared + m * TILE_N +
                             kiln_shared_offset(partials, row, (int)mine.at[OUTER]),
                         acc[m], PATCH_N);
    KILN_FOR (m, TILE_M - REDUCED_ROWS)
      KILN_FOR (n, PATCH_N)
        acc[m][n] = acc[m + REDUCED_ROWS][n];
    kiln_sync();
    KILN_NO_UNROLL
    for (int i = kiln_thread(); i < BAND; i += KILN_THREADS) {
      acc_t total = 0;
      KILN_FOR (from, THREADS_K)
        total += shared[kiln_shared_offset(partials, from, i)];
      store_vector(args, plain_result, work, top + i / TILE_N,
                   work->tile[AXIS_N] * TILE_N + i % TILE_N, &total);
    }
  }
}

KILN_KERNEL(run, gemm_args) {
  KILN_DYNAMIC_SHARED(shared);
  kiln_await_launch();
  /* Bound by memory, it loses nothing if the next launch's blocks are spread unevenly. */
  kiln_admit_launch();
  EACH_WORK_TILE (index, args) {
    const work_tile work = work_tile_at(args, index);
    const gemm_operand operands[] = {plain_operand(&args->data, &work.batch, A),
                                     plain_operand(&args->data, &work.batch, B)};
    accumulators acc = {};
    mainloop(args, &work, operands, (acc_t *)shared, acc);
    store_tile(args, &work, (acc_t *)shared, acc);
    kiln_sync();
  }
}

KILN_KERNEL(finish, gemm_args) {
  reduce_splits(args, plain_result);
}
