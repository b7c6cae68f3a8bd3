/* The argument of the Hopper convolution kernels. Pairs are along W and H. */
#ifndef KILN_CONV_HOPPER_ARGS_H
#define KILN_CONV_HOPPER_ARGS_H

#include "gemm/hopper/args.h"
#include "kiln/ops/conv.h"

/* A step along K, or a panel of backward weight's N, is one line of channels of one tap. */
enum { CHANNEL_BLOCK = 64, MOST_PHASES = 16 };

/* Only backward data has more than one. */
typedef struct phase {
  kiln_extent taps_across;
  int steps;
  int first_tap[2], first_offset[2]; /* in the filter, and from a position to the window's tensor */
  int positions[2];                  /* that are within dx */
  int64_t dx_offset;
} phase;

typedef struct windows {
  kiln_extent positions[2], channel_blocks;
  int first[2], step[2];         /* the positions' coordinates in the window's tensor */
  int tap_step[2], tap_reach[2]; /* from tap to tap, in the filter and in that tensor */
  int group_channels, group_filters;
  int64_t dx_strides[3]; /* from position to position of a phase, and from image to image */
  phase phases[MOST_PHASES];
} windows;

typedef struct conv_args {
  hopper_args hopper;
  windows windows;
} conv_args;

#endif
