/* A consumer warpgroup's MMAs, and where its accumulators belong. */
#ifndef KILN_GEMM_HOPPER_CONSUMER_H
#define KILN_GEMM_HOPPER_CONSUMER_H

#include "gemm/hopper/tiles.h"
#include "kiln/kernel/wgmma.h"

enum {
  /* A warpgroup's wgmmas along M, and a thread's accumulators in each. */
  MMAS_M = TILE_M < KILN_WGMMA_M ? 1 : TILE_M / (KILN_WGMMA_M * CONSUMERS),
  MMA_ACCUMULATORS = TILE_N / 2,
  /* In the epilogue, a warp stores 16 rows of CHUNK columns at a time. */
  MMA_CHUNKS = TILE_N / CHUNK,
  CHUNKS = MMAS_M * MMA_CHUNKS,
  CHUNK_ACCUMULATORS = CHUNK / 2
};

typedef acc_t accumulators[MMAS_M][MMA_ACCUMULATORS];

/* What wgmma sums in. It is acc_t, unless scales turn a sum of integers into a float. */
typedef __typeof__(_Generic((type_t)0, int8_t: (int32_t)0, default: 0.0F)) mma_t;
typedef mma_t mma_sums[MMAS_M][MMA_ACCUMULATORS];

/* An instance whose b has another type than its a names the pair's row in wgmma.h. */
#ifndef WGMMA_TYPES
#define WGMMA_TYPES TYPE
#endif

KILN_WGMMA(wgmma, WGMMA_TYPES, TILE_N, A_VECTOR_DIM_IS_K ? KILN_K_MAJOR : KILN_MN_MAJOR,
           B_VECTOR_DIM_IS_K ? KILN_K_MAJOR : KILN_MN_MAJOR)

/* The first of a warp's 16 rows in its wgmma m. */
static inline int top_row(int warp, int m) {
  return (warp / 4 * MMAS_M + m) * KILN_WGMMA_M + warp % 4 * 16;
}

/* Of a thread's accumulator i, from the top left of those rows. */
static inline int row_of(int i) {
  return kiln_mma_row(TYPE, kiln_lane(), i);
}

static inline int column_of(int i) {
  return kiln_mma_column(kiln_lane(), i);
}

/* The bytes from a tile's start to a coordinate, before the swizzle. */
static inline int offset_in_tile(int role, int outer, int k) {
  const int along = is_k_major(role) ? k : outer, line = is_k_major(role) ? outer : k;
  return (along / LINE * panel_lines(role) + line) * LINE_BYTES + along % LINE * SIZE;
}

static inline uint64_t descriptor_of(const char *shared, int role, int stage) {
  return kiln_wgmma_descriptor(tile_address(shared, role, stage), LINE_BYTES,
                               is_k_major(role) ? 16 : TILE_K * LINE_BYTES);
}

/* Starts the wgmmas of the next stage, and releases the one before when its own have ended. */
KILN_GLUE void multiply_stage(kiln_pipeline *pipe, const char *shared, int warp, bool first,
                              mma_sums acc) {
  enum { MMA_K = KILN_WGMMA_K_BYTES / SIZE };
  const uint64_t a = kiln_wgmma_advance(descriptor_of(shared, A, pipe->stage),
                                        warp / 4 * offset_in_tile(A, MMAS_M * KILN_WGMMA_M, 0));
  const uint64_t b = descriptor_of(shared, B, pipe->stage);
  kiln_pipeline_wait(pipe);
  kiln_wgmma_fence();
  KILN_FOR (k, TILE_K / MMA_K)
    KILN_FOR (m, MMAS_M)
      wgmma(acc[m], kiln_wgmma_advance(a, offset_in_tile(A, m * KILN_WGMMA_M, k * MMA_K)),
            kiln_wgmma_advance(b, offset_in_tile(B, 0, k * MMA_K)), !first || k > 0);
  kiln_wgmma_commit();
  KILN_WGMMA_WAIT(1);
  if (!first)
    kiln_pipeline_release(pipe, kiln_pipeline_previous(pipe));
  kiln_pipeline_advance(pipe);
}

/* Waits for the last stage's wgmmas, if there was one, and releases it. */
KILN_GLUE void drain(const kiln_pipeline *pipe, bool any, mma_sums acc) {
  KILN_WGMMA_WAIT(0);
  KILN_FOR (m, MMAS_M)
    kiln_wgmma_fence_operands(acc[m], MMA_ACCUMULATORS);
  if (any)
    kiln_pipeline_release(pipe, kiln_pipeline_previous(pipe));
}

#endif
