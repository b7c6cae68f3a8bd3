/* The part of their kernels' argument that all GEMM algorithms share. */
#ifndef KILN_GEMM_ARGS_H
#define KILN_GEMM_ARGS_H

#include "kiln/layout.h"
#include "kiln/ops/gemm.h"

/* Two batch axes keep a tuned GPU instance's launch short. Other algorithms define it as more. */
#ifndef BATCH_RANK
#define BATCH_RANK 2
#endif

enum { A = KILN_GEMM_A, B = KILN_GEMM_B, C = KILN_GEMM_C, D = KILN_GEMM_D };
/* Of a tensor's strides: a's and b's are OUTER and DEPTH, and the others' are M and N. */
enum { OUTER = 0, DEPTH = 1, AXIS_M = 0, AXIS_N = 1, NO_AXIS = -1 };

typedef struct gemm_tensor {
  char *data; /* NULL for a c that is not to be read */
  int64_t strides[2], batch_strides[BATCH_RANK];
  kiln_type type;
  bool whole; /* an M x N tensor whose runs can be moved as vectors */
} gemm_tensor;

/* In the problem's compute type. */
typedef union gemm_scalar {
  double f64;
  float f32;
  int32_t i64;
} gemm_scalar;

typedef struct gemm_data {
  int64_t size[2], k; /* M and N, and so also the sizes of a and b along OUTER */
  kiln_extent batch_shape[BATCH_RANK - 1];
  kiln_type compute;
  bool atomic;
  gemm_scalar scalar[KILN_MAX_SCALARS];
  gemm_tensor tensor[KILN_GEMM_ROLES];
} gemm_data;

/* Returns the quotient, and leaves the remainder. */
static inline kiln_index take(kiln_index *index, kiln_extent by) {
  const kiln_index quotient = kiln_divide(*index, by);
  *index -= quotient * (kiln_index)by.size;
  return quotient;
}

/* One product of the batch. */
typedef struct gemm_batch {
  kiln_index index, at[BATCH_RANK];
} gemm_batch;

static inline gemm_batch batch_at(const gemm_data *data, kiln_index index) {
  gemm_batch batch = {.index = index};
  KILN_FOR (axis, BATCH_RANK - 1) {
    const kiln_index rest = kiln_divide(index, data->batch_shape[axis]);
    batch.at[axis] = index - rest * (kiln_index)data->batch_shape[axis].size;
    index = rest;
  }
  batch.at[BATCH_RANK - 1] = index;
  return batch;
}

static inline int64_t offset_at(const gemm_tensor *tensor, const gemm_batch *batch, int64_t row,
                                int64_t column) {
  int64_t offset = row * tensor->strides[0] + column * tensor->strides[1];
  KILN_FOR (axis, BATCH_RANK)
    offset += batch->at[axis] * tensor->batch_strides[axis];
  return offset;
}

#endif
