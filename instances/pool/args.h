/* What a pool's planners hand to its kernels. */
#ifndef KILN_POOL_ARGS_H
#define KILN_POOL_ARGS_H

#include "kiln/layout.h"
#include "pool/op/form.h"

typedef struct pool_args {
  pool_form form;
  char *data[POOL_TENSORS];
  kiln_extent stride[POOL_SPATIAL], dilation[POOL_SPATIAL];
  /* A job is a thread's vector on a GPU, and a line along W on the CPU. These count the jobs. */
  kiln_extent grid[POOL_AXES];
  int64_t jobs;
  int32_t channels_inner; /* neighbouring channels are closer in memory than neighbours along W */
} pool_args;

#endif
