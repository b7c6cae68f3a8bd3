/* The argument of the Hopper kernel that takes scales or groups. */
#ifndef KILN_GEMM_HOPPER_SCALED_ARGS_H
#define KILN_GEMM_HOPPER_SCALED_ARGS_H

#include "gemm/groups.h"
#include "gemm/hopper/args.h"
#include "gemm/scaling.h"

typedef struct hopper_scaled_args {
  plain_args plain;
  gemm_scaling scaling[2];
  gemm_groups groups;
} hopper_scaled_args;

#endif
