/* Copies a factor whose address or strides TMA cannot take, into lines that it can. */
#ifndef KILN_GEMM_HOPPER_REALIGN_H
#define KILN_GEMM_HOPPER_REALIGN_H

#include "gemm/hopper/ring.h"

static inline kiln_vector gather_vector(const gemm_data *data, const realignment *plan, int role,
                                        kiln_index index) {
  enum { VECTOR = 16 / SIZE };
  const gemm_tensor *tensor = &data->tensor[role];
  kiln_index line = take(&index, plan->line_vectors), inner = take(&line, plan->lines);
  const kiln_index outer = take(&inner, plan->inner_batch), along = index * VECTOR;
  const gemm_batch batch = {.at = {inner, outer}};
  const type_t *from =
      (const type_t *)tensor->data +
      offset_at(tensor, &batch, along_k(role) ? line : along, along_k(role) ? along : line);
  const kiln_index left = (kiln_index)(along_k(role) ? data->k : data->size[role]) - along;
  kiln_vector vector = {0};
  KILN_FOR (i, VECTOR)
    if (i < left)
      vector = kiln_vector_put(vector, SIZE, i,
                               kiln_load_bits(from, SIZE, i * tensor->strides[along_k(role)]));
  return vector;
}

KILN_GLUE void realign(const gemm_data *data, const realignment *plan, int role) {
  KILN_NO_UNROLL
  for (kiln_index index = kiln_block() * KILN_THREADS + kiln_thread();
       index < (kiln_index)plan->vectors; index += kiln_blocks() * KILN_THREADS)
    ((kiln_vector *)plan->to)[index] = gather_vector(data, plan, role, index);
}

#endif
