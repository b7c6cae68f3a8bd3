/* The argument of the CPU's convolution kernels. */
#ifndef KILN_CONV_CPU_ARGS_H
#define KILN_CONV_CPU_ARGS_H

#include "gemm/cpu/args.h"

#include "conv/geometry.h"

typedef struct conv_args {
  cpu_args gemm;
  conv_geometry geometry;
} conv_args;

#endif
