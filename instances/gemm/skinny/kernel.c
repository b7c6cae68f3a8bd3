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
  A_THREADS_M = KILN_THREADS / A_THREADS_K < TILE_M ? KILN_THREADS / A_THREADS_K : TILE_M,
  A_LOADS = TILE_M * TILE_K / (A_THREADS_M * A_THREADS_K)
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

/* Where in the tile one of this thread's loads starts. */
KILN_GLUE kiln_tuple load_coord(int role, int i) {
  return kiln_block_coord(shape_of(role), copy_of(role), kiln_thread(), i);
}

/* A thread's loads of one tile along K. Unlike a kiln_held's words, whole vectors are copied at the
 * top of the loop, which keeps the wait for them as late as it can be. */
typedef struct loads {
  kiln_vector a[A_LOADS], b[LOADS];
} loads;

KILN_GLUE void load_operand(const gemm_operand operands[2], int role, const work_tile *work,
                            kiln_index k_tile, kiln_vector *to) {
  const kiln_tensor tile = operand_tile(operands, role, shape_of(role), work, k_tile);
  const kiln_block_plan plan = copy_of(role);
  KILN_FOR (i, role == A ? (int)A_LOADS : (int)LOADS) {
    to[i] = (kiln_vector){0};
    if (kiln_block_includes(plan, kiln_thread()))
      to[i] = kiln_read_vector(&tile, plan.from, load_coord(role, i));
  }
}

static inline void load_tiles(const gemm_operand operands[2], const work_tile *work,
                              kiln_index k_tile, loads *to) {
  load_operand(operands, B, work, k_tile, to->b);
  load_operand(operands, A, work, k_tile, to->a);
}

/* Widened, so that each element is converted once and not by every thread. */
static inline void store_a(const loads *from, acc_t *rows) {
  KILN_FOR (i, A_LOADS) {
    const kiln_tuple at = load_coord(A, i);
    if (kiln_block_includes(copy_of(A), kiln_thread()))
      rows[at.at[OUTER] * TILE_K + at.at[DEPTH]] = widen(kiln_vector_get(from->a[i], SIZE, 0));
  }
}

static inline void multiply(const acc_t *rows, const loads *from, accumulators acc) {
  acc_t b[PATCH_N][PATCH_K];
  KILN_FOR (n, PATCH_N)
    KILN_FOR (k, PATCH_K)
      b[n][k] = widen(B_VECTOR_DIM_IS_K ? kiln_vector_get(from->b[n], SIZE, k)
                                        : kiln_vector_get(from->b[k], SIZE, n));
  KILN_FOR (m, TILE_M) {
    acc_t a[PATCH_K];
    load_accumulators(a, rows + m * TILE_K + load_coord(B, 0).at[DEPTH], PATCH_K);
    KILN_FOR (k, PATCH_K)
      KILN_FOR (n, PATCH_N)
        acc[m][n] += a[k] * b[n][k];
  }
}

KILN_GLUE void mainloop(const gemm_args *args, const work_tile *work,
                        const gemm_operand operands[2], acc_t *shared, accumulators acc) {
  const k_range k = k_range_of(args, SPLIT ? work->split : 0);
  loads next;
  load_tiles(operands, work, k.first, &next);
  KILN_NO_UNROLL
  for (kiln_index i = 0; i < k.count; i++) {
    acc_t *rows = shared + (i & 1) * TILE_M * TILE_K;
    const loads now = next;
    if (i + 1 < k.count)
      load_tiles(operands, work, k.first + i + 1, &next);
    store_a(&now, rows);
    kiln_sync();
    multiply(rows, &now, acc);
  }
}

/* Reduces over the threads along K, a few rows at a time, which are shifted to the front. */
KILN_GLUE void store_tile(const gemm_args *args, const work_tile *work, acc_t *shared,
                          accumulators acc) {
  enum { BAND = REDUCED_ROWS * TILE_N };
  /* Each of those threads has a row, and the swizzle spreads a wave's rows over the banks. */
  const kiln_shared_tile partials = {
      {THREADS_K, BAND}, 1, {.vector = PATCH_N, .rows_per_phase = 1, .phases = THREADS_N}};
  const kiln_tuple mine = load_coord(B, 0);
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
