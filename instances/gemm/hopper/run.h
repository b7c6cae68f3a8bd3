/* A producer thread and consumer warpgroups, which meet only at the ring's barriers. The including
 * kernel defines MAY_HAVE_NO_STEPS. */
#ifndef KILN_GEMM_HOPPER_RUN_H
#define KILN_GEMM_HOPPER_RUN_H

#include "gemm/args.h"

enum { RUN = 4, RUN_AXIS = AXIS_N };

#include "gemm/hopper/producer.h"
#include "gemm/hopper/store_direct.h"
#include "gemm/hopper/store_tma.h"

/* With OVERLAP, each step stores a chunk of the tile before while its own products run. */
KILN_GLUE void consume(const gemm_args *args, ring at, char *shared, int warp) {
  results last = {.stored = CHUNKS};
  EACH_TASK (index, args) {
    const task now = task_at(args, index);
    sum_t sums[SLABS][SLAB_SUMS];
    KILN_FOR (i, SLABS * SLAB_SUMS)
      sums[i / SLAB_SUMS][i % SLAB_SUMS] = MAY_HAVE_NO_STEPS ? 0 : any_sum();
    KILN_NO_UNROLL
    for (int step = 0; step < now.steps.count; step++) {
      take_step(&at, warp, step, sums);
      if (OVERLAP && last.stored < CHUNKS)
        store_next_chunk(&last, shared, warp);
    }
    if (OVERLAP)
      store_rest(&last, shared, warp);
    end_steps(&at, !MAY_HAVE_NO_STEPS || now.steps.count > 0, sums);
    if (CLUSTER_K > 1)
      share_tile(shared, warp, sums);
    else if (STORE_IS_TMA)
      round_tile(&args->data, &now, warp, sums, &last);
    else
      emit_tile(args, &now, shared, warp, sums);
    if (STORE_IS_TMA && !OVERLAP)
      store_rest(&last, shared, warp);
  }
  if (OVERLAP)
    store_rest(&last, shared, warp);
  if (STORE_IS_TMA && lane_of() == 0)
    AWAIT_STORES(0);
}

/* Brings the argument into the constant cache, so that the epilogue does not wait for it. The test
 * only keeps the reads alive. */
static inline void touch_args(const gemm_args *args) {
  uint32_t mixed = 0;
  KILN_FOR (line, (int)sizeof *args / 64)
    mixed ^= ((const kiln_any32 *)args)[16 * line];
  if (mixed == 0x9e3779b9)
    PTX("nanosleep.u32 1;" ::);
}

/* The body of the kernel `run`. */
KILN_GLUE void run_tasks(const hopper_args *args) {
  KILN_DYNAMIC_SHARED(shared);
  const ring start = {.shared = kiln_shared_address(shared)};
  const bool produces = kiln_thread() == 32 * CONSUMER_WARPS;
  if (produces)
    warm_up(&args->gemm);
  create_ring(&start);
  if (kiln_thread() < 32)
    touch_args(&args->gemm);
  kiln_await_launch();
  kiln_admit_launch();
  const int warp = warp_of();
  if (warp >= CONSUMER_WARPS) {
    if (REBALANCED)
      SET_REGISTERS("dec", PRODUCER_REGISTERS);
    if (produces)
      produce(&args->gemm, args->streamed, start);
    sync_warp();
  } else {
    if (REBALANCED)
      SET_REGISTERS("inc", CONSUMER_REGISTERS);
    consume(&args->gemm, start, shared, warp);
  }
  if (CLUSTER_K > 1)
    emit_shared_tile(&args->gemm, start.shared);
}

#endif
