/* What the planners of convolution's algorithms share. */
#ifndef KILN_CONV_PLANNING_H
#define KILN_CONV_PLANNING_H

#include "kiln/ops/conv.h"

/* Whether each filter's channels and taps are one contiguous run. `role` is that of w, or of dw. */
static inline bool has_packed_filters(const kiln_conv_form *form, int role) {
  const kiln_conv_strides *strides = &form->strides[role];
  bool packed = strides->tap_channel == 1;
  int64_t taps = form->window_channels;
  for (int i = 0; i < KILN_CONV_RANK; taps *= form->axis[i++].filter)
    packed &= form->axis[i].filter == 1 || strides->spatial[i] == taps;
  return packed;
}

#endif
