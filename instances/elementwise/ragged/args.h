/* The ragged transpose's argument. Sizes are in elements, and a row of x runs along A. */
#ifndef KILN_ELEMENTWISE_RAGGED_ARGS_H
#define KILN_ELEMENTWISE_RAGGED_ARGS_H

#include "elementwise/args.h"

/* Neighbouring threads write this many vectors of one output row: 128 bytes. */
enum { ROW_LANES = 8 };

typedef struct ragged_args {
  /* A tile owns the aligned output vectors that end in it. Those may begin this far before it. */
  int32_t halo_a, halo_b;
  /* x is copied in runs of one row, or of several where its rows adjoin. */
  int32_t rows_per_run;
  kiln_extent loads_per_run;
  /* In shared memory, rows are `pitch` apart, and `skew` more after each output vector's worth.
   * The pitch is congruent to x's own, so a vector that is aligned in x is aligned there too. */
  int32_t pitch, skew;
  int32_t stores; /* output vectors in a tile */
  kiln_extent tile_a;
  int64_t span; /* of x: a load must not pass its ends */
  sided_args sided;
} ragged_args;

#endif
