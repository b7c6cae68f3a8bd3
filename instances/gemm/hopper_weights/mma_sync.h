/* The consumer for a few activations. mma.sync takes both operands from registers, so a warp puts
 * the activations in its weights' order itself, and they need no launch of their own.
 *
 * With so few sums, it is cheaper to scale each group's sums than its weights. Integers are not
 * even relieved of their bias: that and the zero, times the sum of the activations, come off
 * afterwards. */
#ifndef KILN_GEMM_HOPPER_WEIGHTS_MMA_SYNC_H
#define KILN_GEMM_HOPPER_WEIGHTS_MMA_SYNC_H

#include "gemm/hopper_weights/producers.h"
#include "kiln/kernel/mma.h"

enum {
  BLOCKS_N = TILE_N / 8,
  GROUP_CHUNKS = (GROUP > 0 && GROUP < TILE_K ? GROUP : (int)TILE_K) / CHUNK_TERMS,
  IS_BIASED = GROUP > 0 && ENTRY_BYTES == 8
};

static inline void mma_m16n8k16(kiln_vector a, uint32_t b0, uint32_t b1, float c[4]) {
  /* NOLINTNEXTLINE(bugprone-branch-clone): it cannot tell two asm statements apart */
  if (TYPE == KILN_F16)
    KILN_MMA_SYNC(TYPE, "m16n8k16.row.col.f32.f16.f16.f32", "+f", a, b0, b1, c);
  else
    KILN_MMA_SYNC(TYPE, "m16n8k16.row.col.f32.bf16.bf16.f32", "+f", a, b0, b1, c);
}

/* The activations that go with this lane's word of a chunk, paired as its weights are. Neighbouring
 * columns of the MMA are rows 4 apart, whose vectors the swizzle puts in different banks. */
KILN_GLUE kiln_vector load_pairs(const char *stage, int chunk, int block) {
  const kiln_shared_tile bytes = {{TILE_N, LINE_BYTES}, 1, kiln_swizzle_for(LINE_BYTES, 1)};
  const int k = chunk * CHUNK_TERMS, row = kiln_lane() / 8 + (kiln_lane() & 4);
  const kiln_vector terms = kiln_vector_load(
      stage + (k / PANEL * TILE_N + 8 * block) * LINE_BYTES +
          kiln_shared_offset(bytes, row, 2 * (k % PANEL + kiln_lane() % 4 * PER_WORD)),
      2 * PER_WORD);
  kiln_vector pairs = {0};
  KILN_FOR (j, PER_WORD / 2)
    pairs[j] = __nvvm_prmt(terms[j / 2], terms[j / 2 + PER_WORD / 4], j % 2 ? 0x7632 : 0x5410);
  return pairs;
}

/* A group's sums, and the sums of its activations. */
typedef struct group_sums {
  accumulators products;
  float activations[MMA_ACCUMULATORS];
} group_sums;

KILN_GLUE void multiply_chunk(const char *activations, int chunk, const kiln_vector words[MMAS_M],
                              accumulators products, float *of_activations) {
  const uint32_t one = kiln_splat_x2(TYPE, 1);
  kiln_vector pairs[BLOCKS_N];
  KILN_FOR (n, BLOCKS_N)
    pairs[n] = load_pairs(activations, chunk, n);
  KILN_FOR (step, CHUNK_TERMS / 16) {
    KILN_FOR (m, MMAS_M) {
      kiln_vector weights;
      KILN_FOR (i, 4)
        weights[i] = (IS_BIASED ? kiln_biased_pair : kiln_widen_pair)(
            WEIGHT_TYPE, TYPE, words[m][chunk % 2 * 2 + i % 2], 2 * step + i / 2);
      KILN_FOR (n, BLOCKS_N)
        mma_m16n8k16(weights, pairs[n][2 * step], pairs[n][2 * step + 1], &products[m][4 * n]);
    }
    KILN_FOR (n, IS_BIASED ? BLOCKS_N : 0)
      mma_m16n8k16((kiln_vector){one, one, one, one}, pairs[n][2 * step], pairs[n][2 * step + 1],
                   &of_activations[4 * n]);
  }
}

KILN_GLUE void add_group(const char *shared, int stage, int warp, int group, const group_sums *sums,
                         accumulators acc) {
  KILN_FOR (m, MMAS_M) {
    KILN_FOR (h, 2) {
      const kiln_vector entry = load_entry(shared, stage, top_row(warp, m), h, group);
      KILN_FOR (column, TILE_N / 4) {
        const int i = column / 2 * 4 + 2 * h + column % 2;
        const float sum = IS_BIASED ? __builtin_fmaf(kiln_as_f32(entry[1]), sums->activations[i],
                                                     sums->products[m][i])
                                    : sums->products[m][i];
        acc[m][i] = __builtin_fmaf(kiln_as_f32(entry[0]), sum, acc[m][i]);
      }
    }
  }
}

KILN_GLUE void multiply_stage_sync(const char *shared, int stage, int warp, accumulators acc) {
  const char *activations = shared + ACTIVATIONS_AT + stage * ACTIVATION_BYTES;
  kiln_vector words[MMAS_M];
  KILN_FOR (group, TILE_K / CHUNK_TERMS / GROUP_CHUNKS) {
    group_sums sums = {0};
    KILN_FOR (i, GROUP_CHUNKS) {
      const int chunk = group * GROUP_CHUNKS + i;
      KILN_FOR (m, chunk % 2 == 0 ? MMAS_M : 0)
        words[m] = load_words(shared, stage, top_row(warp, m), chunk / 2);
      multiply_chunk(activations, chunk, words, GROUP > 0 ? sums.products : acc, sums.activations);
    }
    if (GROUP > 0)
      add_group(shared, stage, warp, group, &sums, acc);
  }
}

/* A lane has the columns t and t + 4 of each 8, and should have 2t and 2t + 1. */
KILN_GLUE void restore_columns(float *pair) {
  const int quad = kiln_lane() & ~3, t = kiln_lane() % 4;
  float moved[2];
  KILN_FOR (e, 2) {
    const float low = KILN_SHUFFLE(pair[0], quad + (2 * t + e) % 4),
                high = KILN_SHUFFLE(pair[1], quad + (2 * t + e) % 4);
    moved[e] = t < 2 ? low : high;
  }
  pair[0] = moved[0], pair[1] = moved[1];
}

KILN_GLUE void multiply_tile_sync(const block_tile *tile, kiln_pipeline *pipe, const char *shared,
                                  int warp, accumulators acc) {
  KILN_FOR (i, MMAS_M * MMA_ACCUMULATORS)
    acc[i / MMA_ACCUMULATORS][i % MMA_ACCUMULATORS] = 0;
  KILN_NO_UNROLL
  for (int i = 0; i < tile->k.count; i++, kiln_pipeline_advance(pipe)) {
    kiln_pipeline_wait(pipe);
    multiply_stage_sync(shared, pipe->stage, warp, acc);
    kiln_sync_warp();
    kiln_pipeline_release(pipe, pipe->stage);
  }
  KILN_FOR (m, MMAS_M)
    KILN_FOR (pair, MMA_ACCUMULATORS / 2)
      restore_columns(&acc[m][2 * pair]);
}

#endif
