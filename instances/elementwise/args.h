/* The parts of their kernels' arguments that elementwise algorithms share. */
#ifndef KILN_ELEMENTWISE_ARGS_H
#define KILN_ELEMENTWISE_ARGS_H

#include "kiln/kiln.h"
#include "kiln/layout.h"
#include "kiln/ops/elementwise.h"

/* An argument ends with one record for each tensor. A GPU kernel declares only those it has, which
 * keeps its launch short. */
#ifdef KILN_THREADS
#define TENSOR_SLOTS (INPUTS + OUTPUTS)
#else
#define TENSOR_SLOTS KILN_ELEMENTWISE_TENSORS
#endif

/* In the problem's compute type. */
typedef union elementwise_scalar {
  double f64;
  float f32;
  int32_t i64; /* known to be narrow, so that products need no check for overflow */
} elementwise_scalar;

/* What changes from run to run. It starts every argument. */
typedef struct elementwise_data {
  void *tensor[KILN_ELEMENTWISE_TENSORS];
  elementwise_scalar scalar[KILN_MAX_SCALARS];
} elementwise_data;

/* How a thread gets a vector's worth of an input. */
typedef enum elementwise_access {
  ACCESS_WIDE,      /* with one load */
  ACCESS_SPLAT,     /* with one load of one element, since they are all the same one */
  ACCESS_GATHER,    /* element by element */
  ACCESS_TRANSPOSED /* from a tile that was read along the other side */
} elementwise_access;

/* The problem's own axes, walked in order. */
typedef struct linear_args {
  elementwise_data data;
  int32_t rank;
  kiln_type compute;
  int64_t elements;
  kiln_extent extents[KILN_MAX_RANK];
  struct linear_tensor {
    kiln_type type;
    elementwise_access access;
    int64_t strides[KILN_MAX_RANK];
  } tensor[TENSOR_SLOTS];
} linear_args;

enum { SIDE_AXES = 4, GRID_AXES = KILN_MAX_RANK };

/* A batch of transposes. Transposed inputs are contiguous along side A, and the outputs along side
 * B; each side is one or more of the problem's axes. The grid's axes are the tiles along B, the
 * tiles along A, and then the batch's. */
typedef struct sided_args {
  elementwise_data data;
  int32_t rank_a, rank_b, rank_grid;
  int32_t tile_a, tile_b;
  int32_t rows_adjoin; /* a tile is one run in every tensor that is not transposed */
  int64_t size_a, size_b, tiles;
  kiln_extent a[SIDE_AXES], b[SIDE_AXES], grid[GRID_AXES];
  struct sided_tensor {
    kiln_type type;
    elementwise_access access;
    int64_t a[SIDE_AXES], b[SIDE_AXES], grid[GRID_AXES];
  } tensor[TENSOR_SLOTS];
} sided_args;

#endif
