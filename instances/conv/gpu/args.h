/* The argument of the general GPU kernels. */
#ifndef KILN_CONV_GPU_ARGS_H
#define KILN_CONV_GPU_ARGS_H

#include "gemm/general/geometry.h"

#include "conv/geometry.h"
#include "gemm/gpu/walk.h"

typedef struct conv_args {
  gemm_args gemm;
  conv_geometry geometry;
} conv_args;

#endif
