/* What kernels know of a convolution beside its GEMM's sizes. kiln/ops/conv.h explains the terms.
 */
#ifndef KILN_CONV_GEOMETRY_H
#define KILN_CONV_GEOMETRY_H

#include "kiln/layout.h"
#include "kiln/ops/conv.h"

typedef struct conv_axis {
  kiln_conv_axis is;
  kiln_extent positions, taps, phases;
} conv_axis;

typedef struct conv_geometry {
  conv_axis axis[KILN_CONV_RANK];
  kiln_extent window_channels;
  kiln_conv_strides strides[KILN_GEMM_ROLES];
} conv_geometry;

static inline conv_geometry geometry_of(const kiln_conv_form *form) {
  conv_geometry geometry = {.window_channels = kiln_extent_of(form->window_channels)};
  for (int i = 0; i < KILN_CONV_RANK; i++) {
    const kiln_conv_axis *axis = &form->axis[i];
    geometry.axis[i] = (conv_axis){*axis, kiln_extent_of(axis->positions),
                                   kiln_extent_of(axis->taps), kiln_extent_of(axis->phases)};
  }
  for (int role = 0; role < KILN_GEMM_ROLES; role++)
    geometry.strides[role] = form->strides[role];
  return geometry;
}

#endif
