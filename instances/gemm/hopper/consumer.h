/* A warpgroup's products, and where its sums belong. */
#ifndef KILN_GEMM_HOPPER_CONSUMER_H
#define KILN_GEMM_HOPPER_CONSUMER_H

#include "gemm/hopper/ring.h"

/* A consumer has slabs of 64 rows, of which each warp has 16. A thread's sums of a slab go by 8
 * columns, then by 8 rows, then by neighbours. */
enum {
  SLABS = TILE_M < 64 ? 1 : TILE_M / (64 * CONSUMERS),
  SLAB_SUMS = TILE_N / 2,
  /* A warp stores 16 rows of CHUNK columns at a time. */
  SLAB_CHUNKS = TILE_N / CHUNK,
  CHUNKS = SLABS * SLAB_CHUNKS,
  CHUNK_SUMS = CHUNK / 2
};

static inline int lane_of(void) {
  return kiln_thread() % 32;
}

/* Through a shuffle, which tells the assembler that the whole warp agrees. */
static inline int warp_of(void) {
  return (int)kiln_shuffle((uint32_t)kiln_thread() / 32, 0);
}

static inline int top_row(int warp, int slab) {
  return (warp / 4 * SLABS + slab) * 64 + warp % 4 * 16;
}

/* Of a thread's sum i, from the top left of its warp's rows. */
static inline int sum_row(int i) {
  return i / 2 % 2 * 8 + lane_of() / 4;
}

static inline int sum_column(int i) {
  return i / 4 * 8 + lane_of() % 4 * 2 + i % 2;
}

/* The bytes from a tile's start to a coordinate, before the swizzle. */
static inline int offset_in_tile(int role, int outer, int k) {
  const int along = along_k(role) ? k : outer, line = along_k(role) ? outer : k;
  return (along / LINE * panel_lines(role) + line) * LINE_BYTES + along % LINE * SIZE;
}

static inline uint64_t describe(const ring *at, int role, int outer) {
  return describe_tile(tile_address(at, role) + offset_in_tile(role, outer, 0),
                       along_k(role) ? 16 : TILE_K * LINE_BYTES);
}

static inline void start_step(const ring *at, int warp, bool adds, sum_t sums[SLABS][SLAB_SUMS]) {
  enum { PRODUCT_K = 32 / SIZE };
  const uint64_t a = describe(at, A, 0) + warp / 4 * (offset_in_tile(A, SLABS * 64, 0) / 16);
  const uint64_t b = describe(at, B, 0);
  barrier_await(full_barrier(at, at->stage), at->parity);
  BEGIN_PRODUCTS();
  KILN_FOR (k, TILE_K / PRODUCT_K)
    KILN_FOR (slab, SLABS)
      start_product(sums[slab], a + offset_in_tile(A, slab * 64, k * PRODUCT_K) / 16,
                    b + offset_in_tile(B, 0, k * PRODUCT_K) / 16, adds || k > 0);
  COMMIT_PRODUCTS();
}

static inline int stage_before(const ring *at) {
  return at->stage == 0 ? STAGES - 1 : at->stage - 1;
}

/* One step's products stay in flight while the next one's start. */
static inline void take_step(ring *at, int warp, int step, sum_t sums[SLABS][SLAB_SUMS]) {
  start_step(at, warp, step > 0, sums);
  AWAIT_PRODUCTS(1);
  if (step > 0)
    release(at, stage_before(at));
  advance(at);
}

static inline void end_steps(const ring *at, bool took_any, sum_t sums[SLABS][SLAB_SUMS]) {
  AWAIT_PRODUCTS(0);
  KILN_FOR (slab, SLABS)
    pin_sums(sums[slab]);
  if (took_any)
    release(at, stage_before(at));
}

#endif
