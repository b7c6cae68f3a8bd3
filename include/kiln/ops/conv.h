/* A convolution as its algorithms see it: a batch of implicit GEMMs, one for each group and phase.
 *
 *              a (the windows)      b                    d
 *   forward    x: positions x taps  w: channels x taps   y: positions x channels
 *   data       dy: likewise         w                    dx
 *   weight     x: taps x positions  dy: channels x pos.  dw: taps x channels
 *
 * Positions are the spatial axes and then the images. Taps are the windows' channels and then the
 * filter's axes. Both go fastest first, as W, H, D. */
#ifndef KILN_OPS_CONV_H
#define KILN_OPS_CONV_H

#include "kiln/ops/gemm.h"

typedef enum kiln_conv_direction {
  KILN_CONV_FORWARD,
  KILN_CONV_DATA,
  KILN_CONV_WEIGHT
} kiln_conv_direction;

/* An axis that the problem lacks has every size 1.
 *
 * Backward data takes dx's positions in phases, each `stride` apart. Only every `tap_step`th tap
 * reaches one phase, so each is a convolution over dy with a stride of 1. */
typedef struct kiln_conv_axis {
  int64_t in, out, filter; /* the sizes of x, y and w */
  int64_t stride, dilation, pad;
  int64_t positions, taps; /* the most in one phase */
  int64_t phases, tap_step;
  int64_t tap_factor; /* what turns a phase into its first tap, modulo tap_step */
} kiln_conv_axis;

/* Strides by what an axis is to the GEMM. They are 0 along an axis of size 1. */
typedef struct kiln_conv_strides {
  int64_t spatial[KILN_CONV_RANK];
  int64_t image;
  int64_t channel;     /* along N, or in a the windows' channels */
  int64_t tap_channel; /* a filter's, along the windows' channels */
  int64_t group;
} kiln_conv_strides;

typedef struct kiln_conv_form {
  /* Its sizes, and its tensors' types and places; c is the bias. Only its batch, which is the
   * phases and then the groups, and its strides mean nothing to a GEMM's algorithm. */
  kiln_gemm_form gemm;
  kiln_conv_direction direction;
  kiln_conv_axis axis[KILN_CONV_RANK];
  int64_t images, groups;
  int64_t window_channels; /* of one group */
  kiln_conv_strides strides[KILN_GEMM_ROLES];
  int64_t longest_span; /* of its tensors */
  double bytes;         /* of them all */
} kiln_conv_form;

#endif
