/* The warp that fills the stages by TMA, and those that add the weights' scales. */
#ifndef KILN_GEMM_HOPPER_WEIGHTS_PRODUCERS_H
#define KILN_GEMM_HOPPER_WEIGHTS_PRODUCERS_H

#include "gemm/gpu/scales.h"
#include "gemm/hopper_weights/tiles.h"
#include "kiln/kernel/tma.h"
#include "kiln/kernel/vector.h"
#include "kiln/kernel/widen.h"

static inline kiln_tma_box weights_box(const weights_args *args, const block_tile *tile, int step) {
  const bool broadcasts = args->scaled.gemm.data.tensor[A].batch_strides[0] == 0;
  return (kiln_tma_box){.map = KILN_TMA_MAPS(run) + A,
                        .rank = 3,
                        .at = {(tile->k.first + step) * WEIGHT_LINE_BYTES, tile->start[AXIS_M],
                               broadcasts ? 0 : tile->work.batch.index}};
}

KILN_GLUE void load_weights(const weights_args *args, const block_tile *tile, int step,
                            const char *shared, const kiln_pipeline *pipe, uint64_t policy) {
  kiln_tma_load(weights_box(args, tile, step),
                kiln_shared_address(shared) + pipe->stage * WEIGHT_BYTES,
                kiln_pipeline_acquire(pipe, WEIGHT_BYTES + args->box_rows * TILE_K * 2), policy);
}

/* Warms the cache while the launch before is still running. It is coherent, so this reads nothing
 * early. */
KILN_GLUE void prefetch_first_tile(const weights_args *args) {
  enum { PREFETCHED_STEPS = 3 };
  block_tile tile;
  if (GROUPS_IS_N || !find_tile(&args->scaled, &(group_window){0}, kiln_block(), &tile))
    return;
  KILN_NO_UNROLL
  for (int step = 0; step < kiln_min(tile.k.count, PREFETCHED_STEPS); step++)
    kiln_tma_prefetch(weights_box(args, &tile, step));
}

KILN_GLUE void load_activations(const block_tile *tile, int step, const char *shared,
                                const kiln_pipeline *pipe, uint64_t policy) {
  const uint32_t to = kiln_shared_address(shared) + ACTIVATIONS_AT + pipe->stage * ACTIVATION_BYTES;
  KILN_FOR (panel, TILE_K / PANEL) {
    const kiln_tma_box from = {
        .map = KILN_TMA_MAPS(run) + B,
        .rank = 2,
        .at = {(tile->k.first + step) * TILE_K + panel * PANEL, tile->start[AXIS_N]}};
    kiln_tma_load(from, to + panel * TILE_N * LINE_BYTES, kiln_pipeline_full(pipe, pipe->stage),
                  policy);
  }
}

/* With wgmma, the first stages' weights are on their way while the launch before still permutes. */
KILN_GLUE void produce_operands(const weights_args *args, const char *shared) {
  const uint64_t once = kiln_l2_policy(args->streamed), often = kiln_l2_policy(false);
  kiln_pipeline pipe = pipeline_in(shared);
  bool first = true;
  EACH_TILE(tile, &args->scaled) {
    const int early = first && MMA_IS_WGMMA ? kiln_min(tile.k.count, STAGES) : 0;
    kiln_pipeline ahead = pipe;
    KILN_NO_UNROLL
    for (int step = 0; kiln_lane() == 0 && step < early; step++, kiln_pipeline_advance(&ahead))
      load_weights(args, &tile, step, shared, &ahead, once);
    kiln_sync_warp();
    kiln_await_launch();
    KILN_NO_UNROLL
    for (int step = 0; kiln_lane() == 0 && step < tile.k.count;
         step++, kiln_pipeline_advance(&pipe)) {
      if (step >= early)
        load_weights(args, &tile, step, shared, &pipe, once);
      load_activations(&tile, step, shared, &pipe, often);
    }
    kiln_sync_warp();
    first = false;
  }
}

/* For mma.sync, the f32s that a group's sums need. For wgmma, a kiln_dequantizer. */
static inline kiln_vector entry_of(float scale, float zero) {
  if (MMA_IS_SYNC)
    return (kiln_vector){
        kiln_bits_f32(scale),
        ENTRY_BYTES == 4 ? 0 : kiln_bits_f32(-kiln_widening_bias(WEIGHT_TYPE, TYPE) - zero)};
  const kiln_dequantizer by = kiln_dequantizer_of(WEIGHT_TYPE, TYPE, scale, zero);
  return (kiln_vector){ENTRY_BYTES == 4 ? by.scale : __nvvm_prmt(by.scale, by.shift, 0x5410),
                       by.offset};
}

static inline kiln_dequantizer dequantizer_in(kiln_vector entry) {
  if (ENTRY_BYTES == 4)
    return (kiln_dequantizer){.scale = entry[0]};
  return (kiln_dequantizer){__nvvm_prmt(entry[0], 0, 0x1010), __nvvm_prmt(entry[0], 0, 0x3232),
                            entry[1]};
}

enum {
  /* A lane has one group, of rows that are so far apart. It loads so many at a time. */
  ROW_STEP = 32 / (STAGE_GROUPS + !STAGE_GROUPS),
  BATCH = SCALE_LOADS
};

/* A lane's next scales or zeros, from `row` on. The planner has checked that offsets have 32 bits.
 */
KILN_GLUE void load_batch(const gemm_tensor *from, int size, int first, int row, int last_row,
                          uint32_t bits[BATCH]) {
  KILN_FOR (i, BATCH)
    bits[i] = (uint32_t)kiln_load_bits(
        from->data, size,
        (uint32_t)(first + kiln_min(row + i * ROW_STEP, last_row) * (int)from->strides[OUTER]));
}

KILN_GLUE void load_any_batch(const gemm_tensor *from, int first, int row, int last_row,
                              uint32_t bits[BATCH]) {
  if (from->type == KILN_F32)
    load_batch(from, 4, first, row, last_row, bits);
  else if (from->type == KILN_E8M0)
    load_batch(from, 1, first, row, last_row, bits);
  else
    load_batch(from, 2, first, row, last_row, bits);
}

KILN_GLUE void decode_batch(kiln_type type, uint32_t bits[BATCH]) {
  KILN_FOR (each, 3) {
    const kiln_type known = each == 0 ? KILN_BF16 : each == 1 ? KILN_F16 : KILN_E8M0;
    if (type == known)
      KILN_FOR (i, BATCH)
        bits[i] = kiln_opaque(kiln_bits_f32(decode_scale(known, bits[i])));
  }
}

/* Where a stage takes several batches, the later ones then need not wait for memory too. */
static inline void prefetch_scale(const gemm_tensor *of, int first, int row) {
  if (of->data)
    __asm__ volatile("prefetch.L2 [%0];" ::"l"(of->data + (first + row * of->strides[OUTER]) *
                                                              scale_size(of->type)));
}

/* The first loads start before the stage is empty. Groups past K get a scale of 0. */
KILN_GLUE void fill_scales(const scaled_args *args, const block_tile *tile, int step, char *shared,
                           const kiln_pipeline *pipe) {
  const gemm_scaling *by = &args->scaling[A];
  const int last_row = (int)args->gemm.data.size[AXIS_M] - 1;
  const int k = (tile->k.first + step) * TILE_K + kiln_lane() % (32 / ROW_STEP) * GROUP;
  const bool exists = k < (int)args->gemm.data.k;
  const int first_scale = (int)scale_offset(by, &by->scale, &tile->work.batch, 0, exists ? k : 0);
  /* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): only some types have zeros */
  const int first_zero = (int)scale_offset(by, &by->zero, &tile->work.batch, 0, exists ? k : 0);
  char *to = shared + SCALES_AT + pipe->stage * SCALE_BYTES + kiln_lane() * ENTRY_BYTES;
  if (BATCH * ROW_STEP < TILE_M) {
    const int row = kiln_min(tile->start[AXIS_M] +
                                 kiln_lane() / (32 / ROW_STEP) * (TILE_M - 1) / (ROW_STEP - 1),
                             last_row);
    prefetch_scale(&by->scale, first_scale, row);
    prefetch_scale(&by->zero, first_zero, row);
  }
  KILN_NO_UNROLL
  for (int done = 0; done < TILE_M; done += BATCH * ROW_STEP, to += 32 * BATCH * ENTRY_BYTES) {
    const int row = tile->start[AXIS_M] + done + kiln_lane() / (32 / ROW_STEP);
    uint32_t scales[BATCH], zeros[BATCH] = {0};
    load_any_batch(&by->scale, first_scale, row, last_row, scales);
    if (ENTRY_BYTES == 8 && by->zero.data)
      load_any_batch(&by->zero, first_zero, row, last_row, zeros);
    kiln_pipeline_wait_empty(pipe);
    decode_batch(by->scale.type, scales);
    decode_batch(ENTRY_BYTES == 8 ? by->zero.type : KILN_NO_TYPE, zeros);
    KILN_FOR (i, BATCH)
      kiln_vector_store(to + 32 * i * ENTRY_BYTES, ENTRY_BYTES,
                        entry_of(exists ? kiln_as_f32(scales[i]) : 0, kiln_as_f32(zeros[i])));
  }
  kiln_pipeline_publish(pipe);
}

/* A barrier's phase is one bit, so no warp may skip a whole round of the stages. */
_Static_assert(SCALE_WARPS <= STAGES, "too few stages");

/* The warps take the stages in turn, which hides their loads' latency. */
KILN_GLUE void produce_scales(const scaled_args *args, char *shared, int turn) {
  kiln_pipeline pipe = pipeline_in(shared);
  EACH_TILE(tile, args) {
    KILN_NO_UNROLL
    for (int step = 0; step < tile.k.count; step++, kiln_pipeline_advance(&pipe)) {
      if (turn == 0)
        fill_scales(args, &tile, step, shared, &pipe);
      turn = (turn == 0 ? SCALE_WARPS : turn) - 1;
    }
  }
}

#endif
