/* The argument of the GPU kernels that gather by their threads. */
#ifndef KILN_CONV_GPU_ARGS_H
#define KILN_CONV_GPU_ARGS_H

#include "conv/geometry.h"
#include "conv/reorder/args.h"
#include "gemm/gpu/scheduler.h"

typedef struct conv_args {
  gemm_args gemm;
  conv_geometry geometry;
  reorders reorders;
} conv_args;

#endif
