/* The argument of the Hopper kernels. */
#ifndef KILN_GEMM_HOPPER_ARGS_H
#define KILN_GEMM_HOPPER_ARGS_H

#include "gemm/gpu/realignment.h"
#include "gemm/gpu/stream_k.h"
#include "kiln/tensor_map.h"

/* A tile in shared memory is panels of lines that have this many bytes. */
enum { LINE_BYTES = 128 };

/* A plain matrix's map goes along a line, across the lines, and along two axes of the batch. */
enum { MAP_RANK = 4 };

typedef struct hopper_args {
  kiln_tensor_map map[3]; /* of a, b and d */
  gemm_args gemm;
  stream_k stream_k;
  bool streamed[2]; /* read once, and too large to be worth a place in the cache */
  /* A map has only two axes for the batch, so the second stands for all but the first. Its stride
   * is their greatest common divisor, and each of them moves along it by so many steps. */
  int batch_steps[3][KILN_GEMM_BATCH_RANK - 1];
} hopper_args;

/* A plain GEMM's whole argument. */
typedef struct plain_args {
  hopper_args hopper;
  realignment realign[2];
} plain_args;

#endif
