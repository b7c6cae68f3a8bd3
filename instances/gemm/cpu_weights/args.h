/* What the kernel for narrow weights and its planner agree on. */
#ifndef KILN_GEMM_CPU_WEIGHTS_ARGS_H
#define KILN_GEMM_CPU_WEIGHTS_ARGS_H

/* Scales are converted for so many columns at a time, and a block along K has at most so many
 * groups. It is a multiple of the weights in the widest vector. */
enum { TABLE_COLUMNS = 64, TABLE_GROUPS = 32, K_MULTIPLE = 128 };

#endif
