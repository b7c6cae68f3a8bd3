/* The argument of the CPU's GEMM kernels. */
#ifndef KILN_GEMM_CPU_ARGS_H
#define KILN_GEMM_CPU_ARGS_H

#define BATCH_RANK KILN_GEMM_BATCH_RANK

#include "gemm/groups.h"
#include "gemm/scaling.h"
#include "kiln/cpu.h"

/* A thread takes whole regions of d. It accumulates one in its scratch memory, a block of K at a
 * time, and then stores it through the epilogue. */
typedef struct cpu_args {
  gemm_data data;
  kiln_type acc_type;
  int64_t region[2], regions[2], items;
  int64_t block_n, block_k; /* of one packed block of b */
  /* The terms, in whole blocks, after which f32 accumulators go to f64 totals and start again.
   * Where it is K or more, there are no totals. */
  int64_t run_k;
  bool packs_a;
  int store_axis; /* the one along which d's elements are nearer */
  int64_t a_pitch, acc_pitch;
  /* Each thread's scratch has packed a, and at these bytes packed b, accumulators and totals. */
  char *workspace;
  int64_t b_at, acc_at, totals_at, scratch_bytes;
  /* An operand is `indirect` if it has a scale, a zero, gathered rows or 4-bit elements. */
  bool indirect[2];
  gemm_scaling scaling[2];
  gemm_groups groups;
  /* For one group: which it is, and where an indirect operand starts along M, N and K. */
  int64_t group, origin[3];
} cpu_args;

/* Elements that are added to a pitch, so that neighbouring rows fall in different cache sets. It is
 * at least a vector, which packing may write past a row's end. */
enum { SKEW = 16 };

/* The most rows of a that a skinny kernel takes in one pass over b. A larger group takes several.
 */
enum { FEW_ROWS = 32 };

/* The general instance keeps its scratch on the stack, and multiplies micro-tiles of this shape. */
enum { GENERAL_SCRATCH_BYTES = 32 << 10, GENERAL_ROWS = 6, GENERAL_VECTORS = 2 };

#endif
