/* The argument of the CPU's depthwise kernels.
 *
 * A line is some positions along W, for a block of groups. Its rows of x or dy are packed as f32,
 * with the groups along the vectors, whatever the tensors' order. To the epilogue a line is a plain
 * matrix of positions by groups. */
#ifndef KILN_CONV_CPU_DEPTHWISE_ARGS_H
#define KILN_CONV_CPU_DEPTHWISE_ARGS_H

#include "conv/cpu/args.h"

/* The batch of those matrices. A group's columns are its channels of the result. */
enum { LINE_PHASE, LINE_H, LINE_D, LINE_COLUMN, LINE_IMAGE };

/* Positions that are accumulated together, and the most packed rows that are kept. */
enum { TOGETHER = 4, MOST_KEPT = 32 };
/* The limit of the `groups` parameter. */
enum { MOST_GROUPS = 256 };
/* In backward weight, the lines after which f32 accumulators go to f64 totals and start again. */
enum { RUN_LINES = 256 };

typedef struct depthwise_args {
  conv_args conv;
  int64_t groups, columns, images;
  int64_t width, blocks;      /* of groups; the width is whole vectors */
  int64_t length, row_length; /* the most positions of a line, and the elements that they read */
  int64_t lines_across, taps;
  int64_t parts; /* of the lines, in backward weight */
  int kept;
  /* Each thread's scratch has the kept rows, one line and the filters, at these floats. Backward
   * weight accumulates where the filters would be. After all the threads' scratch come its totals,
   * one set for each part. */
  int64_t line_at, filters_at, totals_at;
} depthwise_args;

#endif
