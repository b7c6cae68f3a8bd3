/* GEMM's Hopper kernel, with fp8, scales or groups. */
#include "gemm/gpu/matrices.h"
#include "gemm/gpu/realign.h"
#include "gemm/gpu/split_k.h"
#include "gemm/hopper/epilogue_direct.h"
#include "gemm/hopper/epilogue_tma.h"
#include "gemm/hopper/prefetch.h"
#include "gemm/hopper_scaled/mainloop.h"
#include "gemm/hopper_scaled/producers.h"

static inline k_range whole_k_range(const hopper_args *args, const work_tile *work,
                                    kiln_index part) {
  (void)work;
  return k_range_of(&args->gemm, part);
}

static inline kiln_tma_box box_in_group(const hopper_args *args, const block_tile *of, int role,
                                        int outer, int k) {
  return plain_box(args, of, role, outer, k + first_along(&of->work, GROUPED, BY_TERMS));
}

static inline void store_in_group(const hopper_args *args, const work_tile *work, int row,
                                  int column, const acc_t acc[D_VECTOR]) {
  if (!GROUPS_IS_M || row < work->end)
    store_vector(&args->gemm, plain_result, work, row, column, acc);
}

static const hopper_op scaled_gemm = {
    .k_range = whole_k_range, .box = box_in_group, .store = store_in_group};

/* With OVERLAP, each stage stores a chunk of the tile before. */
KILN_GLUE void multiply_tile(const block_tile *tile, kiln_pipeline *pipe, char *shared, int warp,
                             results *last, accumulators acc) {
  /* Registers that are left undefined stay in use through the epilogue, unless they are its own. */
  const bool starts_at_zero = GROUPS_IS_K || PROMOTE || TYPE == KILN_I8;
  mma_sums sums;
  KILN_FOR (m, MMAS_M) {
    KILN_FOR (i, MMA_ACCUMULATORS) {
      acc[m][i] = 0;
      sums[m][i] = starts_at_zero ? 0 : __builtin_bit_cast(mma_t, kiln_wgmma_undefined());
    }
  }
  KILN_NO_UNROLL
  for (int i = 0; i < tile->k.count; i++) {
    /* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): only groups of terms use it */
    const int terms = tile->work.end - tile->work.first - i * TILE_K;
    if (GROUPS_IS_K && terms < TILE_K)
      clear_lines_from(pipe, shared, terms);
    if (PROMOTE)
      promote_stage(pipe, shared, warp, sums[0], acc);
    else
      multiply_stage(pipe, shared, warp, i == 0, sums);
    if (OVERLAP && last->stored < CHUNKS)
      store_next_chunk(last, shared, warp);
  }
  if (OVERLAP)
    store_other_chunks(last, shared, warp);
  if (PROMOTE)
    return;
  drain(pipe, !GROUPS_IS_K || tile->k.count > 0, sums);
  KILN_FOR (m, MMAS_M)
    KILN_FOR (i, MMA_ACCUMULATORS)
      acc[m][i] = (float)sums[m][i];
}

KILN_GLUE outer_scales load_scales(const hopper_scaled_args *args, const block_tile *tile,
                                   int warp) {
  const gemm_data *data = &args->plain.hopper.gemm.data;
  outer_scales held;
  load_row_scales(data, &args->scaling[A], groups_along(&args->groups, GROUPED, AXIS_M),
                  &tile->work.batch, tile->start[AXIS_M] + top_row(warp, 0), MMAS_M, &held);
  load_column_scales(data, &args->scaling[B], NULL, &tile->work.batch, tile->start[AXIS_N], &held);
  kiln_sync_warp();
  return held;
}

KILN_GLUE void consume_tiles(const hopper_scaled_args *args, char *shared, int warp) {
  const hopper_args *hopper = &args->plain.hopper;
  /* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): only groups of rows use it */
  const gemm_data *data = &hopper->gemm.data;
  kiln_pipeline pipe = pipeline_in(shared);
  results last = {.stored = CHUNKS, .ragged = GROUPS_IS_M ? data : NULL};
  EACH_TILE(tile, args) {
    if (GROUPS_IS_M && tile.start[AXIS_M] + top_row(warp & ~3, 0) >= tile.work.end) {
      pass_stages(&pipe, tile.k.count);
      continue;
    }
    const outer_scales scales =
        SCALES_IS_OUTER ? load_scales(args, &tile, warp) : (outer_scales){0};
    accumulators acc;
    multiply_tile(&tile, &pipe, shared, warp, &last, acc);
    if (SCALES_IS_OUTER) {
      apply_row_scales(&args->scaling[A], &scales, MMAS_M, acc);
      apply_column_scales(&args->scaling[B], &scales, MMAS_M, acc);
    }
    if (CLUSTER_K > 1)
      publish_to_cluster(shared, warp, acc);
    else if (STORE_IS_TMA)
      round_tile(hopper, &tile, warp, acc, &last);
    else
      store_direct(hopper, &scaled_gemm, &tile, shared, warp, acc);
    /* Groups of rows are all in one matrix of d. */
    if (GROUPS_IS_M)
      last.end = tile.work.end, last.corner.at[2] = 0;
    if (STORE_IS_TMA && !OVERLAP)
      store_other_chunks(&last, shared, warp);
  }
  if (OVERLAP)
    store_other_chunks(&last, shared, warp);
  if (STORE_IS_TMA && kiln_lane() == 0)
    KILN_TMA_STORE_WAIT(0);
}

KILN_KERNEL(run, hopper_scaled_args) {
  KILN_DYNAMIC_SHARED(shared);
  const hopper_args *hopper = &args->plain.hopper;
  const kiln_pipeline pipe = pipeline_in(shared);
  if (GROUPS_IS_NONE && kiln_thread() == 32 * CONSUMER_WARPS)
    prefetch_first_tiles(hopper, &scaled_gemm);
  kiln_pipeline_init(&pipe, CONSUMER_WARPS);
  if (kiln_thread() < 32)
    prefetch_args(&hopper->gemm, (int)(sizeof *args - sizeof hopper->map));
  kiln_await_launch();
  kiln_admit_launch();
  const int warp = kiln_uniform_warp();
  if (warp >= CONSUMER_WARPS) {
    if (REBALANCED)
      KILN_SETMAXNREG_DEC(PRODUCER_REGISTERS);
    if (warp == CONSUMER_WARPS)
      produce_operands(args, &scaled_gemm, shared);
    else if (SCALES_IS_BLOCK && warp == CONSUMER_WARPS + 1)
      produce_scales(args, shared);
    kiln_sync_warp();
  } else {
    if (REBALANCED)
      KILN_SETMAXNREG_INC(CONSUMER_REGISTERS);
    consume_tiles(args, shared, warp);
  }
  if (CLUSTER_K > 1)
    reduce_cluster(hopper, &scaled_gemm, shared);
}

KILN_KERNEL(finish, hopper_scaled_args) {
  reduce_splits(&args->plain.hopper.gemm, plain_result);
}

KILN_KERNEL(realign, hopper_scaled_args) {
  kiln_await_launch();
  kiln_admit_launch();
  KILN_FOR (role, 2)
    realign(&args->plain.hopper.gemm.data, groups_along(&args->groups, GROUPED, role),
            &args->plain.realign[role], role);
}
