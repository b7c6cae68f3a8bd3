/* A bf16 product of 64 x 16 through a multistage pipeline, and an i8 one of 16 x 16 whose fragments
 * are gathered by their layout. Every wave works all of it out, and the last one stores it. */
#define KILN_INSTANCE mma
#define KILN_THREADS MATRIX_THREADS
#define KILN_INDEX_BITS 32
#include "matrix_args.h"

#include "kiln/kernel/cp_async.h"
#include "kiln/kernel/mma.h"

enum {
  TILE_K = 32,
  STAGES = 3,
  STAGE_BYTES = (WIDE + NARROW) * TILE_K * 2,
  B_AT = WIDE * TILE_K * 2
};

static inline kiln_shared_tile tile_of(int rows) {
  return (kiln_shared_tile){{rows, TILE_K}, KILN_K_MAJOR, kiln_swizzle_for(TILE_K, 2)};
}

KILN_GLUE void copy_tile(char *to, const void *matrix, int rows, int k_tile) {
  const kiln_shared_tile layout = tile_of(rows);
  const kiln_tensor staged = kiln_shared_tensor(to, 2, &layout);
  const kiln_layout row_major =
      kiln_layout_of(KILN_TUPLE(rows, MMA_DEPTH), KILN_TUPLE(MMA_DEPTH, 1));
  const kiln_tensor from = kiln_local_tile(kiln_tensor_of(matrix, 2, KILN_GLOBAL, row_major),
                                           staged.shape, KILN_TUPLE(0, k_tile), KILN_PACKED);
  const kiln_vectors vectors = {.axis = 1, .width = 8, .whole = true};
  const kiln_block_plan plan = {KILN_TUPLE(NARROW, 4), KILN_TUPLE(1, 8), KILN_TUPLE(1, 0), vectors,
                                vectors};
  kiln_block_copy_async(&staged, &from, plan, kiln_thread());
}

KILN_GLUE void fill_stage(const matrix_args *args, char *stage, int k_tile) {
  if (k_tile < MMA_DEPTH / TILE_K) {
    copy_tile(stage, args->a, WIDE, k_tile);
    copy_tile(stage + B_AT, args->b, NARROW, k_tile);
  }
  kiln_cp_async_commit();
}

KILN_GLUE void multiply_halves(const matrix_args *args, kiln_mma_f32 acc[WIDE / 16]) {
  KILN_SHARED(char, shared, STAGES *STAGE_BYTES);
  kiln_multistage ring = {.stages = STAGES, .stage_bytes = STAGE_BYTES};
  for (int i = 0; i < STAGES - 1; i++, kiln_multistage_prime(&ring))
    fill_stage(args, shared + ring.write, i);
  for (int i = 0; i < MMA_DEPTH / TILE_K; i++, kiln_multistage_advance(&ring)) {
    KILN_MULTISTAGE_WAIT(STAGES);
    fill_stage(args, shared + ring.write, i + STAGES - 1);
    const char *stage = shared + ring.read;
    for (int k = 0; k < TILE_K; k += kiln_mma_k(KILN_BF16)) {
      const kiln_mma_fragment b = kiln_mma_load(KILN_BF16, stage + B_AT, tile_of(NARROW), 0, k);
      KILN_FOR (m, WIDE / 16) {
        const kiln_mma_fragment a = kiln_mma_load(KILN_BF16, stage, tile_of(WIDE), 16 * m, k);
        kiln_mma(KILN_BF16, &a, &b, &acc[m]);
      }
    }
  }
}

KILN_GLUE void multiply_bytes(const uint8_t *c, kiln_mma_i32 *acc) {
  for (int k = 0; k < BYTES_DEPTH; k += kiln_mma_k(KILN_I8)) {
    kiln_mma_fragment rows = {};
    KILN_FOR (i, kiln_mma_fragment_elements(KILN_I8)) {
      const kiln_mma_coord at = kiln_mma_fragment_coord(KILN_I8, kiln_lane(), i);
      rows.part[i / 16] =
          kiln_vector_put(rows.part[i / 16], 1, i % 16, c[at.outer * BYTES_DEPTH + k + at.k]);
    }
    kiln_mma(KILN_I8, &rows, &rows, acc);
  }
}

KILN_KERNEL(run, matrix_args) {
  KILN_MMA_ACCUMULATORS(KILN_BF16) first[WIDE / 16] = {};
  KILN_MMA_ACCUMULATORS(KILN_I8) second = {};
  multiply_halves(args, first);
  multiply_bytes(args->c, &second);
  if (kiln_wave() < KILN_THREADS / KILN_WAVE - 1)
    return;
  KILN_FOR (i, KILN_MMA_LANE_ACCUMULATORS) {
    const int column = kiln_mma_column(kiln_lane(), i);
    KILN_FOR (m, WIDE / 16)
      ((float *)args->first)[(16 * m + kiln_mma_row(KILN_BF16, kiln_lane(), i)) * NARROW + column] =
          first[m].at[i];
    ((int32_t *)args->second)[kiln_mma_row(KILN_I8, kiln_lane(), i) * NARROW + column] =
        second.at[i];
  }
}
