/* The entry points, after the loop that they run. */
#ifndef KILN_CONV_GPU_KERNELS_H
#define KILN_CONV_GPU_KERNELS_H

KILN_KERNEL(run, conv_args) {
  run_jobs(&args->gemm);
}

KILN_KERNEL(finish, conv_args) {
  finish_splits(&args->gemm);
}

#include "conv/reorder/kernels.h"

#endif
