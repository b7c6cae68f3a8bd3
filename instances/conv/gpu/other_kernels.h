/* The kernels beside `run`, which are alike in the algorithms whose threads gather the windows. */
#ifndef KILN_CONV_GPU_OTHER_KERNELS_H
#define KILN_CONV_GPU_OTHER_KERNELS_H

#include "conv/gpu/matrices.h"
#include "conv/reorder/copy.h"
#include "gemm/gpu/split_k.h"

KILN_KERNEL(finish, conv_args) {
  reduce_splits(&args->gemm, conv_result);
}

KILN_KERNEL(copy_in, conv_args) {
  reorder_inputs(&args->reorders);
}

KILN_KERNEL(copy_out, conv_args) {
  reorder_result(&args->reorders);
}

#endif
