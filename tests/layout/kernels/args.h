/* Kernels written twice, with the layout layer and by hand, to show that the layer costs nothing.
 * Each is the kernel `run` of an instance named after its file. */
#ifndef KILN_TESTS_LAYOUT_ARGS_H
#define KILN_TESTS_LAYOUT_ARGS_H

#include "kiln/layout.h"

/* y is x transposed. Both are row-major, x has `rows` and `columns`, and those are multiples of 4.
 */
typedef struct transpose_args {
  const float *x;
  float *y;
  int32_t rows, columns;
  kiln_extent across; /* tiles in a row of x */
  int32_t tiles;
} transpose_args;
enum { TRANSPOSE_TILE = 64 };

/* d = a·b. a and d are column-major, b is row-major, and m and n are multiples of 4. */
typedef struct gemm_args {
  const float *a, *b;
  float *d;
  int32_t m, n, k;
  kiln_extent down; /* tiles along m */
  int32_t tiles;
} gemm_args;
enum { GEMM_TILE = 64, GEMM_DEPTH = 16 };

/* y[(q,p,n), (c,s,r)] is what that tap of a convolution reads from x[c,w,h,n], or 0 in the
 * padding. Each tuple is first fastest; y is row-major, and c is a multiple of 4. */
typedef struct gather_args {
  const float *x;
  float *y;
  kiln_extent extents[4];
  int64_t strides[4];
  struct gather_axis {
    kiln_extent extents[2]; /* output positions and taps */
    int64_t steps[2];       /* stride and dilation */
    int32_t pad;
  } w, h;
  int32_t m, k, tiles;
} gather_args;
enum { GATHER_ROWS = 64, GATHER_COLUMNS = 32 };

typedef struct round_trip_args {
  const int32_t *x;
  int32_t *y;
} round_trip_args;

#endif
