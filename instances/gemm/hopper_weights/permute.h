/* Copies the activations into the order in which the weights come out of their words.
 *
 * Four lanes have a word each of 16 bytes of weights. Lane t's pair j is what wgmma takes for the
 * terms 8j + 2t and the next. So the weights need no packing of their own, and no shuffles. */
#ifndef KILN_GEMM_HOPPER_WEIGHTS_PERMUTE_H
#define KILN_GEMM_HOPPER_WEIGHTS_PERMUTE_H

#include "gemm/hopper_weights/tiles.h"

enum { CHUNK_VECTORS = CHUNK_TERMS / 8 };

KILN_GLUE void load_chunk(const scaled_args *args, kiln_index row, kiln_index k,
                          kiln_vector chunk[CHUNK_VECTORS]) {
  const gemm_tensor *b = &args->gemm.data.tensor[B];
  const kiln_index source = GROUPS_IS_N ? source_row(&args->groups, B, row) : row;
  const kiln_index left = source < 0 ? 0 : (kiln_index)args->gemm.data.k - k;
  const type_t *from = (const type_t *)b->data + source * b->strides[OUTER] + k * b->strides[DEPTH];
  if (b->vectorised && left >= CHUNK_TERMS) {
    KILN_FOR (v, CHUNK_VECTORS)
      chunk[v] = kiln_vector_load(from + 8 * v, 16);
    return;
  }
  KILN_FOR (v, CHUNK_VECTORS) {
    chunk[v] = (kiln_vector){0};
    KILN_FOR (i, 8)
      if (8 * v + i < left)
        chunk[v] = kiln_vector_put(chunk[v], 2, i, from[(8 * v + i) * b->strides[DEPTH]]);
  }
}

KILN_GLUE void permute(const weights_args *args) {
  const permutation *plan = &args->permuted;
  KILN_NO_UNROLL
  for (kiln_index index = kiln_block() * KILN_THREADS + kiln_thread();
       index < (kiln_index)plan->chunks; index += kiln_blocks() * KILN_THREADS) {
    kiln_index along = index;
    const kiln_index row = kiln_divmod(&along, plan->row_chunks);
    kiln_vector chunk[CHUNK_VECTORS];
    load_chunk(&args->scaled, row, along * CHUNK_TERMS, chunk);
    KILN_FOR (j, CHUNK_VECTORS) {
      kiln_vector pairs = {0};
      KILN_FOR (i, 8) {
        const int term = i / 2 * PER_WORD + j + i % 2 * PER_WORD / 2;
        pairs =
            kiln_vector_put(pairs, 2, i, (uint16_t)kiln_vector_get(chunk[term / 8], 2, term % 8));
      }
      ((kiln_vector *)plan->to)[(int64_t)index * CHUNK_VECTORS + j] = pairs;
    }
  }
}

#endif
