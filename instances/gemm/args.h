/* The part of their kernels' argument that all GEMM algorithms share. */
#ifndef KILN_GEMM_ARGS_H
#define KILN_GEMM_ARGS_H

#include "kiln/layout.h"
#include "kiln/ops/gemm.h"

/* The batch axes that a kernel reads: all of them, unless the instance has `batch_axes`. */
#ifndef BATCH_AXES
#define BATCH_AXES KILN_GEMM_BATCH_RANK
#endif

enum { A = KILN_GEMM_A, B = KILN_GEMM_B, C = KILN_GEMM_C, D = KILN_GEMM_D };
/* Of a tensor's strides: a's and b's are OUTER and DEPTH, and the others' are M and N. */
enum { OUTER = 0, DEPTH = 1, AXIS_M = 0, AXIS_N = 1, NO_AXIS = -1 };

typedef struct gemm_tensor {
  char *data; /* NULL for a c that is not to be read */
  kiln_type type;
  bool vectorised; /* an M x N tensor that the epilogue can access by whole vectors */
  int64_t strides[2], batch_strides[KILN_GEMM_BATCH_RANK];
} gemm_tensor;

/* In the problem's compute type. */
typedef union gemm_scalar {
  double f64;
  float f32;
  int32_t i64;
} gemm_scalar;

typedef struct gemm_data {
  int64_t size[2], k; /* M and N, and so also the sizes of a and b along OUTER */
  kiln_extent batch_shape[KILN_GEMM_BATCH_RANK - 1];
  kiln_type compute;
  bool atomic;
  gemm_scalar scalar[KILN_MAX_SCALARS];
  gemm_tensor tensor[KILN_GEMM_ROLES];
} gemm_data;

/* Beside a d of one of these types, a tuned GPU instance takes c, a bias and the epilogue's inputs
 * in any of them. */
static inline bool mixes_freely(kiln_type type) {
  return type == KILN_F32 || type == KILN_F16 || type == KILN_BF16;
}

/* One product of the batch. */
typedef struct gemm_batch {
  kiln_index index, at[BATCH_AXES];
} gemm_batch;

static inline gemm_batch batch_at(const gemm_data *data, kiln_index index) {
  gemm_batch batch = {.index = index};
  KILN_FOR (axis, BATCH_AXES - 1) {
    const kiln_index rest = kiln_divide(index, data->batch_shape[axis]);
    batch.at[axis] = index - rest * (kiln_index)data->batch_shape[axis].size;
    index = rest;
  }
  batch.at[BATCH_AXES - 1] = index;
  return batch;
}

static inline int64_t offset_at(const gemm_tensor *tensor, const gemm_batch *batch, int64_t row,
                                int64_t column) {
  int64_t offset = row * tensor->strides[0] + column * tensor->strides[1];
  KILN_FOR (axis, BATCH_AXES)
    offset += batch->at[axis] * tensor->batch_strides[axis];
  return offset;
}

#endif
