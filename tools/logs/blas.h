/* What rocblas-bench and hipblaslt-bench share: D = alpha op(A) op(B) + beta C, column-major. */
#ifndef KILN_TOOLS_BLAS_H
#define KILN_TOOLS_BLAS_H

#include "logs/flags.h"

typedef struct matrix {
  const char *type;
  int64_t rows, columns; /* as it is used, after any transpose */
  bool transposed;
  int64_t leading, batch_stride;
} matrix;

typedef struct blas_gemm {
  matrix a, b, c, d;
  int64_t batch;
  bool in_place; /* d is c */
} blas_gemm;

extern const flag blas_flags[];

/* Kiln's name for the type that a flag gives. */
const char *blas_type(bench_command *line, const char *name);
/* As in both programs, leading dimensions and batch strides that are too small are raised. With
 * `any_stride`, the batch strides that are given for a and b stay. */
blas_gemm blas_read(bench_command *line, const char *transpose_a, const char *transpose_b,
                    bool any_stride);
/* Writes the problem, but does not end its line. */
void blas_write(bench_command *line, const blas_gemm *of);

#endif
