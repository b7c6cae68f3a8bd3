/* The consumer for many activations. It widens its weights in registers, where wgmma takes them
 * from. While one slice of a stage is multiplied, it widens the next. */
#ifndef KILN_GEMM_HOPPER_WEIGHTS_WGMMA_H
#define KILN_GEMM_HOPPER_WEIGHTS_WGMMA_H

#include "gemm/hopper_weights/producers.h"
#include "kiln/kernel/wgmma.h"

enum { MMA_K = 16, LOAD_TERMS = 2 * CHUNK_TERMS, SLICE_MMAS = SLICE / MMA_K };

KILN_WGMMA_RS(wgmma, TYPE, TILE_N, KILN_K_MAJOR)

/* What a thread holds of its two rows in one wgmma. */
typedef struct held_weights {
  kiln_vector words;
  kiln_dequantizer by[2];
} held_weights;

/* The fragment of the 16 terms from `k` on, in the stage. */
KILN_GLUE kiln_vector widen_fragment(const char *shared, int stage, int top, int k,
                                     held_weights *held) {
  if (k % LOAD_TERMS == 0)
    held->words = kiln_ldmatrix(shared + words_at(stage, top, k / LOAD_TERMS), false);
  KILN_FOR (h, GROUP > 0 && k % (GROUP + !GROUP) == 0 ? 2 : 0)
    held->by[h] = dequantizer_in(
        kiln_vector_load(shared + entry_at(stage, top + 8 * h, k / (GROUP + !GROUP)), ENTRY_BYTES));
  kiln_vector fragment;
  KILN_FOR (i, 4) {
    const uint32_t word = held->words[k % LOAD_TERMS / CHUNK_TERMS * 2 + i % 2];
    const int pair = k % CHUNK_TERMS / 8 + i / 2;
    /* Or else the arithmetic may sink to among the wgmmas, which ptxas then runs one by one. */
    fragment[i] =
        kiln_opaque(GROUP > 0 ? kiln_dequantize_pair(WEIGHT_TYPE, TYPE, word, pair, held->by[i % 2])
                              : kiln_widen_pair(WEIGHT_TYPE, TYPE, word, pair));
  }
  return fragment;
}

/* Releases the stage before, once its last slice has been multiplied. */
KILN_GLUE void multiply_stage(kiln_pipeline *pipe, const char *shared, int warp, bool first,
                              accumulators acc) {
  /* The shuffle lets ptxas work out the descriptors in uniform registers. */
  const uint64_t first_panel = kiln_wgmma_descriptor(kiln_shared_address(shared) + ACTIVATIONS_AT +
                                                         pipe->stage * ACTIVATION_BYTES,
                                                     LINE_BYTES, 16);
  const uint32_t low_word = kiln_shuffle((uint32_t)first_panel, 0);
  held_weights held[MMAS_M];
  kiln_pipeline_wait(pipe);
  KILN_FOR (slice, TILE_K / SLICE) {
    kiln_vector fragments[SLICE_MMAS][MMAS_M];
    KILN_FOR (i, SLICE_MMAS)
      KILN_FOR (m, MMAS_M)
        fragments[i][m] = widen_fragment(shared, pipe->stage, top_row(warp, m),
                                         slice * SLICE + i * MMA_K, &held[m]);
    kiln_wgmma_fence();
    KILN_FOR (i, SLICE_MMAS) {
      const int k = slice * SLICE + i * MMA_K;
      KILN_FOR (m, MMAS_M)
        wgmma(acc[m], fragments[i][m],
              first_panel >> 32 << 32 |
                  (low_word + (k / PANEL * TILE_N * LINE_BYTES + k % PANEL * 2) / 16),
              !first || k > 0);
    }
    kiln_wgmma_commit();
    KILN_WGMMA_WAIT(1);
    if (slice == 0 && !first)
      kiln_pipeline_release(pipe, kiln_pipeline_previous(pipe));
  }
  kiln_pipeline_advance(pipe);
}

KILN_GLUE void multiply_tile(const block_tile *tile, kiln_pipeline *pipe, const char *shared,
                             int warp, accumulators acc) {
  KILN_FOR (m, MMAS_M)
    KILN_FOR (i, MMA_ACCUMULATORS)
      acc[m][i] = kiln_as_f32(kiln_wgmma_undefined());
  KILN_NO_UNROLL
  for (int i = 0; i < tile->k.count; i++)
    multiply_stage(pipe, shared, warp, i == 0, acc);
  KILN_WGMMA_WAIT(0);
  KILN_FOR (m, MMAS_M)
    kiln_wgmma_fence_operands(acc[m], MMA_ACCUMULATORS);
  kiln_pipeline_release(pipe, kiln_pipeline_previous(pipe));
}

#endif
