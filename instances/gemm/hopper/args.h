/* The argument of the Hopper kernels. */
#ifndef KILN_GEMM_HOPPER_ARGS_H
#define KILN_GEMM_HOPPER_ARGS_H

#include "gemm/gpu/walk.h"
#include "kiln/tensor_map.h"

/* A tile in shared memory is panels of lines that have this many bytes. */
enum { LINE_BYTES = 128 };

/* A factor's copy into packed, aligned lines. */
typedef struct realignment {
  char *to;
  int64_t vectors; /* 0 where the factor needs no copy */
  kiln_extent line_vectors, lines, inner_batch;
} realignment;

typedef struct hopper_args {
  kiln_tensor_map map[3]; /* of a, b and d: along a line, across lines, and the batch's axes */
  gemm_args gemm;
  bool streamed[2]; /* read once, and too large to be worth a place in the cache */
  realignment realign[2];
} hopper_args;

#endif
