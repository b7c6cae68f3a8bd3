/* What the planners of the ops on rows hand to their kernels. */
#ifndef KILN_ROWS_ARGS_H
#define KILN_ROWS_ARGS_H

#include "kiln/kiln.h"
#include "kiln/layout.h"
#include "rows/op/form.h"

/* A GPU kernel declares only the tensors of its own function, which keeps its launch short. */
#ifdef KILN_THREADS
#define ROWS_ROLES (ROWS_FUSED + INPUTS + OUTPUTS)
#else
#define ROWS_ROLES (ROWS_FUSED + KILN_MAX_INPUTS + 1)
#endif

/* The most axes of M that a tuned GPU instance takes. */
enum { ROWS_TUNED_M_RANK = 3 };
/* The most rows in a GPU tile whose vectors go across them; and in one whose rows a cluster or a
 * group merges further. */
enum { ROWS_MOST_ACROSS = 512, ROWS_MOST_CLUSTERED = 256 };
/* On the CPU: of a run along a row, and of one across a tile, in the compute type. */
enum { ROWS_RUN_BYTES = 4096, ROWS_TILE_BYTES = 1024 };
/* Numbers in a partial result, and the most that the last pass needs of a row. */
enum { ROWS_PARTIAL_FIELDS = 3, ROWS_MOST_COEFFICIENTS = 5 };

typedef struct rows_operand {
  char *data;
  kiln_type type;   /* KILN_NO_TYPE where the problem has none in this role */
  int32_t gathered; /* its vectors are not aligned as x's are, or not contiguous */
  int64_t strides[ROWS_AXES];
} rows_operand;

/* How the work is cut. A tile is some rows, and a part is a stretch of each. */
typedef struct rows_grid {
  int64_t tiles, parts;
  int64_t span;  /* of a part: vectors on a GPU, and elements on the CPU */
  int64_t steps; /* in which a block takes its part */
  /* In a kernel that leaves partial results, the parts take turns at slices instead. Together they
   * then move through memory in order, and the last kernel takes the slices one to a block. */
  int64_t slices;
  /* A slab is the tiles whose terms of dscale and dbias are summed in one place. Without those,
   * each tile is a slab. */
  int64_t slabs;
  int32_t lanes;  /* threads along a row */
  int32_t groups; /* threads across rows; on the CPU, rows in a tile */
} rows_grid;

/* Partial sums of dscale and dbias in the workspace, counted in numbers of the compute type. */
typedef struct rows_columns {
  int64_t count, slabs;
  int64_t stride, dbias; /* from one column to the next, and from dscale's sum to dbias's */
  int32_t across;        /* threads that take neighbouring columns */
} rows_columns;

typedef struct rows_args {
  int64_t rows, length, run, option;
  int32_t m_rank, k_rank;
  rows_reduction reduction;
  kiln_type compute;
  rows_grid grid;
  kiln_extent parts, groups, members, slices, slabs;
  int32_t mergers;   /* lanes that merge one row of a tile across rows */
  int32_t finishers; /* threads that merge one row's parts */
  int32_t across;    /* on the CPU: a run goes across rows, and not along one */
  double count;      /* of the terms behind a statistic */
  double per_count;
  double scalar, function_scalars[KILN_MAX_SCALARS];
  /* It has each part's partial results, then each row's coefficients, and then the columns' sums.
   */
  char *workspace;
  int64_t finished_at, sums_at;
  rows_columns columns;
  kiln_extent shape[ROWS_AXES];
  rows_operand tensor[ROWS_ROLES];
} rows_args;

#endif
