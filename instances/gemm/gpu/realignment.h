/* What the kernel `realign` is told. */
#ifndef KILN_GEMM_GPU_REALIGNMENT_H
#define KILN_GEMM_GPU_REALIGNMENT_H

#include "gemm/gpu/scheduler.h"

/* An operand's copy into packed, aligned lines. */
typedef struct realignment {
  char *to;
  int64_t vectors; /* 0 where the operand needs no copy */
  /* Threads go along a run of a line's vectors, then across the lines, and then to the next run.
   * Where the copy transposes, the runs are short, so that its reads too are close together. */
  kiln_extent run_vectors, lines, runs, matrices[KILN_GEMM_BATCH_RANK - 1];
} realignment;

/* The argument of the kernels whose threads load only whole vectors. */
typedef struct realigned_args {
  gemm_args gemm;  /* with the copies in place of the operands */
  gemm_data given; /* as the caller has them */
  realignment realign[2];
} realigned_args;

#endif
