/* The argument of the GPU's depthwise kernels.
 *
 * A channel is one column of one group's product. A strip is a few positions along the first
 * spatial axis, whose windows overlap. A block has lanes of channels by slots of strips, and in
 * backward weight by rows of taps. */
#ifndef KILN_CONV_DEPTHWISE_ARGS_H
#define KILN_CONV_DEPTHWISE_ARGS_H

#include "conv/geometry.h"
#include "gemm/args.h"

/* Backward weight's second kernel gives each element of dw so many threads. */
enum { FINISH_THREADS = 16 };

typedef struct depthwise_args {
  gemm_data data;
  conv_geometry geometry;
  kiln_extent group_channels, line_strips;
  int64_t channels, strips;
  kiln_extent lanes, slots;
  bool lanes_first;  /* in the order of the threads */
  bool whole_strips; /* a strip of the result is one aligned vector */
  /* A work tile is a block of channels, a phase, and a part of the strips. */
  kiln_extent channel_blocks, phases;
  int64_t parts, work_tiles;
  /* A row is a chunk of the taps along the first axis. */
  kiln_extent chunks;
  int rows;
  float *partials; /* parts x channels x taps */
} depthwise_args;

#endif
