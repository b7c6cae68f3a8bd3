/* Which axis of an operand an instance reads along. */
#ifndef KILN_GEMM_GPU_MAJOR_H
#define KILN_GEMM_GPU_MAJOR_H

#include "gemm/args.h"

static inline bool is_k_major(int role) {
  return role == A ? (bool)A_VECTOR_DIM_IS_K : (bool)B_VECTOR_DIM_IS_K;
}

#endif
