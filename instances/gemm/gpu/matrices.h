/* A GEMM's tensors as the main loops and the epilogue take them. conv/gpu/matrices.h gives the same
 * for a convolution. */
#ifndef KILN_GEMM_GPU_MATRICES_H
#define KILN_GEMM_GPU_MATRICES_H

#include "gemm/gpu/operand.h"

/* The planner has checked that the stride is 1 along the axis of an operand's vectors. */
static inline kiln_place plain_place(const gemm_data *data, int role, kiln_tuple coord) {
  const int64_t *strides = data->tensor[role].strides;
  const bool mn_major = role == A ? (bool)A_VECTOR_DIM_IS_M : (bool)B_VECTOR_DIM_IS_N;
  const bool k_major = role == A ? (bool)A_VECTOR_DIM_IS_K : (bool)B_VECTOR_DIM_IS_K;
  return (kiln_place){coord.at[OUTER] * (mn_major ? 1 : (kiln_index)strides[OUTER]) +
                          coord.at[DEPTH] * (k_major ? 1 : (kiln_index)strides[DEPTH]),
                      true};
}

static inline kiln_place plain_place_in_a(const void *data, kiln_tuple coord) {
  return plain_place(data, A, coord);
}

static inline kiln_place plain_place_in_b(const void *data, kiln_tuple coord) {
  return plain_place(data, B, coord);
}

static inline gemm_operand plain_operand(const gemm_data *data, const gemm_batch *batch, int role) {
  const gemm_tensor *tensor = &data->tensor[role];
  int64_t offset = offset_at(tensor, batch, 0, 0);
#ifdef __NVPTX__
  /* A shuffle hides where it came from, or ptxas would work it out again for every tile along K. */
  offset = (int64_t)((uint64_t)kiln_shuffle((uint32_t)(offset >> 32), 0) << 32 |
                     kiln_shuffle((uint32_t)offset, 0));
#endif
  return (gemm_operand){.data = (const type_t *)tensor->data + offset,
                        .gemm = data,
                        .locate = role == A ? plain_place_in_a : plain_place_in_b,
                        .context = data};
}

/* A result_locator. */
static inline bool plain_result(const gemm_data *data, int role, const gemm_batch *batch,
                                kiln_index row, kiln_index column, int64_t *offset) {
  *offset = offset_at(&data->tensor[role], batch, row, column);
  return true;
}

#endif
