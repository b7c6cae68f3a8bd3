#ifndef DIRECT_ARGS_H
#define DIRECT_ARGS_H

#include "kiln/ops/conv.h"

typedef struct direct_args {
  const float *x, *w;
  float *y;
  int64_t count, images, groups, channels, window_channels;
  kiln_conv_axis axis[KILN_CONV_RANK];
  kiln_conv_strides of_x, of_w, of_y;
} direct_args;

#endif
