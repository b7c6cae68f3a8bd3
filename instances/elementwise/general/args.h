/* The general instance's argument.
 *
 * The problem's elements are numbered along side B, then along side A, then through the batch.
 * Transposed inputs are contiguous along A. Without any, side B is the whole problem. */
#ifndef KILN_ELEMENTWISE_GENERAL_ARGS_H
#define KILN_ELEMENTWISE_GENERAL_ARGS_H

#include "elementwise/args.h"

enum { SIDE_A, SIDE_B };

/* The kernel `run` computes in f32 and indexes in 32 bits. `run_wide` takes every other problem. */
enum { KERNEL_RUN, KERNEL_RUN_WIDE };

/* The consecutive elements that a thread moves at once: up to 16 bytes. */
static inline int chunk_of(int kernel) {
  return kernel == KERNEL_RUN ? 4 : 2;
}

/* A thread's chunks. It holds the values of every tensor at once. */
static inline int chunks_of(int kernel, int tensors) {
  return kernel == KERNEL_RUN && tensors <= 4 ? 4 : 2;
}

typedef struct general_tensor {
  kiln_type type;
  int32_t element_bytes;     /* to ask the type would be one more load before the tensor's own */
  elementwise_access access; /* of a chunk: wide, splat or gather */
  int16_t transposed;
  /* Its own axes, with those merged that it can merge. An element's offset is the sum over them of
   * `step` times the element's number divided by the sizes before: no remainder is needed. */
  int16_t rank;
  struct general_axis {
    int64_t step;
    kiln_extent extent;
  } axis[KILN_MAX_RANK];
} general_tensor;

typedef struct general_args {
  elementwise_data data;
  kiln_type compute;
  int32_t tile_log2[2]; /* by side */
  int64_t size[2], tiles;
  kiln_extent tiles_along[2];
  general_tensor tensor[TENSOR_SLOTS];
} general_args;

#endif
