/* Outer products in registers. Shared memory has two buffers, each with a tile of a and one of b,
 * which are MN-major. */
#ifndef KILN_GEMM_TILED_MAINLOOP_H
#define KILN_GEMM_TILED_MAINLOOP_H

#include "gemm/gpu/accumulators.h"
#include "gemm/gpu/operand.h"

enum {
  ROWS = THREAD_TILE_M * REPEATS_M,
  COLUMNS = THREAD_TILE_N * REPEATS_N,
  A_PITCH = TILE_M + PADDING,
  B_PITCH = TILE_N + PADDING,
  BUFFER_BYTES = SHARED_BYTES / 2,
  PASSES = TILE_K / THREAD_TILE_K
};

typedef acc_t accumulators[ROWS][COLUMNS];

/* What a thread multiplies in one pass. */
typedef struct fragments {
  acc_t a[THREAD_TILE_K][ROWS], b[THREAD_TILE_K][COLUMNS];
} fragments;

static inline kiln_tuple shape_of(int role) {
  return KILN_TUPLE(role == A ? (int)TILE_M : (int)TILE_N, TILE_K);
}

static inline kiln_block_plan copy_of(int role) {
  if (role == A)
    return (kiln_block_plan){.threads = KILN_TUPLE(A_THREADS_M, A_THREADS_K),
                             .slice = KILN_TUPLE(A_VECTOR_DIM_IS_K ? A_SHARED_VECTOR : A_VECTOR,
                                                 A_VECTOR_DIM_IS_K ? A_VECTOR : 1),
                             .order = order_from(A_ORDER_IS_K),
                             .from = whole_vectors(A_VECTOR_DIM_IS_K, A_VECTOR),
                             .to = whole_vectors(OUTER, A_SHARED_VECTOR)};
  return (kiln_block_plan){.threads = KILN_TUPLE(B_THREADS_N, B_THREADS_K),
                           .slice = KILN_TUPLE(B_VECTOR_DIM_IS_K ? B_SHARED_VECTOR : B_VECTOR,
                                               B_VECTOR_DIM_IS_K ? B_VECTOR : 1),
                           .order = order_from(B_ORDER_IS_K),
                           .from = whole_vectors(B_VECTOR_DIM_IS_K, B_VECTOR),
                           .to = whole_vectors(OUTER, B_SHARED_VECTOR)};
}

static inline type_t *tile_in(char *buffer, int role) {
  return (type_t *)buffer + (role == A ? 0 : TILE_K * A_PITCH);
}

/* Where in the tile a thread's element i is, along M or N. */
static inline int position_of(int axis, int i) {
  const kiln_index lane = kiln_mod(kiln_thread(), LANES_M * LANES_N);
  const kiln_index group = kiln_div(kiln_thread(), LANES_M * LANES_N);
  if (axis == AXIS_M)
    return (int)((kiln_div(group, GROUPS_N) * REPEATS_M + kiln_div(i, THREAD_TILE_M)) * LANES_M +
                 kiln_div(lane, LANES_N)) *
               THREAD_TILE_M +
           (int)kiln_mod(i, THREAD_TILE_M);
  return (int)((kiln_mod(group, GROUPS_N) * REPEATS_N + kiln_div(i, THREAD_TILE_N)) * LANES_N +
               kiln_mod(lane, LANES_N)) *
             THREAD_TILE_N +
         (int)kiln_mod(i, THREAD_TILE_N);
}

KILN_GLUE void load_operand(const gemm_operand operands[2], int role, const work_tile *work,
                            kiln_index k_tile, kiln_held *held) {
  kiln_tensor tile = operand_tile(operands, role, shape_of(role), work, k_tile);
  if (EXACT)
    tile = kiln_exact(tile);
  kiln_block_load(held, &tile, copy_of(role), kiln_thread());
}

KILN_GLUE void store_operand(int role, const kiln_held *held, char *buffer) {
  const kiln_layout layout =
      kiln_layout_of(shape_of(role), KILN_TUPLE(1, role == A ? A_PITCH : B_PITCH));
  const kiln_tensor tile = KILN_TENSOR(tile_in(buffer, role), KILN_SHARED_MEMORY, layout);
  kiln_block_store(&tile, held, copy_of(role), kiln_thread());
}

static inline void load_tiles(const gemm_operand operands[2], const work_tile *work,
                              kiln_index k_tile, kiln_held held[2]) {
  load_operand(operands, A, work, k_tile, &held[A]);
  load_operand(operands, B, work, k_tile, &held[B]);
}

static inline void fill_buffer(const kiln_held held[2], char *buffer) {
  store_operand(A, &held[A], buffer);
  store_operand(B, &held[B], buffer);
}

static inline void load_fragments(char *buffer, int pass, fragments *to) {
  const int first = pass * THREAD_TILE_K;
  const type_t *a = tile_in(buffer, A) + (first * A_PITCH + position_of(AXIS_M, 0));
  const type_t *b = tile_in(buffer, B) + (first * B_PITCH + position_of(AXIS_N, 0));
  KILN_FOR (k, THREAD_TILE_K) {
    KILN_FOR (r, REPEATS_M)
      load_widened(&to->a[k][r * THREAD_TILE_M], a + k * A_PITCH + r * LANES_M * THREAD_TILE_M,
                   THREAD_TILE_M);
    KILN_FOR (r, REPEATS_N)
      load_widened(&to->b[k][r * THREAD_TILE_N], b + k * B_PITCH + r * LANES_N * THREAD_TILE_N,
                   THREAD_TILE_N);
  }
}

/* In serpentine order, so that each FMA shares a register with the one before. */
static inline void multiply(const fragments *from, accumulators acc) {
  KILN_FOR (k, THREAD_TILE_K)
    KILN_FOR (i, ROWS)
      KILN_FOR (n, COLUMNS) {
        const int j = i % 2 ? COLUMNS - 1 - n : n;
        acc[i][j] = multiply_add(from->a[k][i], from->b[k][j], acc[i][j]);
      }
}

/* Each pass loads the next one's fragments first, so the barrier comes before a tile's last. */
KILN_GLUE void mainloop(const gemm_args *args, const work_tile *work,
                        const gemm_operand operands[2], char *shared, accumulators acc) {
  const k_range k = k_range_of(args, SPLIT ? work->split : 0);
  const kiln_index last = k.first + k.count - 1;
  kiln_held next[2];
  fragments loaded[2];
  load_tiles(operands, work, k.first, next);
  fill_buffer(next, shared);
  kiln_sync();
  load_fragments(shared, 0, &loaded[0]);
  int buffer = 0;
  KILN_NO_UNROLL
  for (kiln_index k_tile = k.first; k_tile <= last; k_tile++) {
    /* To load the last tile again costs less than a branch. */
    load_tiles(operands, work, kiln_min(k_tile + 1, last), next);
    KILN_FOR (pass, PASSES) {
      if (pass == PASSES - 1) {
        buffer = BUFFER_BYTES - buffer;
        fill_buffer(next, shared + buffer);
        kiln_sync();
      }
      load_fragments(shared + buffer, (pass + 1) % PASSES, &loaded[(pass + 1) % 2]);
      multiply(&loaded[pass % 2], acc);
    }
    /* Keeps the compiler from moving the last loads into the next iteration. */
    __asm__ volatile("" ::: "memory");
  }
}

#endif
