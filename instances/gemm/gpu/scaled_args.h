/* The argument of the kernels that take scales or groups, and whose threads load the operands. */
#ifndef KILN_GEMM_GPU_SCALED_ARGS_H
#define KILN_GEMM_GPU_SCALED_ARGS_H

#include "gemm/gpu/scheduler.h"
#include "gemm/groups.h"
#include "gemm/scaling.h"

typedef struct scaled_args {
  gemm_args gemm;
  gemm_scaling scaling[2];
  gemm_groups groups;
} scaled_args;

#endif
