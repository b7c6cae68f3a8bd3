/* The argument of the Hopper kernel for narrow weights. It calls them a, and the activations b. */
#ifndef KILN_GEMM_HOPPER_WEIGHTS_ARGS_H
#define KILN_GEMM_HOPPER_WEIGHTS_ARGS_H

#include "gemm/gpu/scaled_args.h"
#include "kiln/tensor_map.h"

/* A line of the activations in shared memory. */
enum { LINE_BYTES = 128 };

/* The activations' copy, whose rows are padded with zeros to whole steps. It is made of chunks: the
 * terms that 16 bytes of weights have. */
typedef struct permutation {
  char *to;
  int64_t chunks;
  kiln_extent row_chunks;
} permutation;

typedef struct weights_args {
  kiln_tensor_map map[2]; /* of the weights' bytes, and of the activations or that copy */
  scaled_args scaled;
  permutation permuted;
  int box_rows;  /* of the activations. TMA is slow to fill the rest of a tile with zeros */
  bool streamed; /* the weights are read once */
} weights_args;

#endif
