/* The argument of the CPU's GEMM kernels. It comes before the other GEMM headers. */
#ifndef KILN_GEMM_CPU_ARGS_H
#define KILN_GEMM_CPU_ARGS_H

#define BATCH_RANK KILN_GEMM_BATCH_RANK

#include "gemm/args.h"
#include "kiln/cpu.h"

/* A thread takes whole regions of d. It sums one in its scratch memory, and then finishes it. */
typedef struct cpu_args {
  gemm_data data;
  const void *geometry; /* for places_of, where the op has any */
  kiln_type sum_type;
  int64_t region[2], regions[2], items;
  int64_t depth, width; /* of one block of b, along K and N */
  bool packs_a;
  int finish_axis; /* d's nearer one */
  /* Each thread's scratch has packed a, packed b and the sums, at these bytes. */
  char *workspace;
  int64_t b_at, sums_at, scratch_bytes;
} cpu_args;

/* Elements that are added to a pitch, so that neighbouring lines fall in different cache sets. */
enum { SKEW = 16 };

/* The general instance keeps its scratch on the stack, and multiplies tiles of this shape. */
enum { GENERAL_SCRATCH_BYTES = 168 << 10, GENERAL_ROWS = 6, GENERAL_VECTORS = 2 };

#endif
