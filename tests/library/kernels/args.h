/* Kernels that each use one part of the kernel library. Each is the kernel `run` of an instance
 * named after its file. */
#ifndef KILN_TESTS_LIBRARY_ARGS_H
#define KILN_TESTS_LIBRARY_ARGS_H

#include "kiln/kernel/welford.h"
#include "kiln/layout.h"

/* Not a power of two waves, of either size. */
#define LIBRARY_THREADS 384

/* The map x -> scale * x + shift, and how many were composed to make it. Composition does not
 * commute, so it shows any mistake of order. The struct is not a whole number of words. */
typedef struct affine {
  uint16_t scale, shift, count;
} affine;

static inline affine compose(affine first, affine then) {
  return (affine){(uint16_t)((uint32_t)first.scale * then.scale),
                  (uint16_t)((uint32_t)first.shift * then.scale + then.shift),
                  (uint16_t)(first.count + then.count)};
}

/* One for each thread. */
typedef struct library_input {
  affine map;
  float number;
} library_input;

#define EACH_GROUP(use) use(0, 1) use(1, 4) use(2, 32) use(3, 64) use(4, 128) use(5, 384)
enum { GROUPS = 6 };

typedef struct reduced {
  affine first[GROUPS], all[GROUPS]; /* by REDUCE and ALLREDUCE, over each size of group */
  affine wave, cluster;
  int32_t lanes;
  float maximum, minimum;
  double sum;
  kiln_welford_f32 state;
} reduced;

/* Each block scans the same row twice, with one carry. */
typedef struct scanned {
  affine in_eights, in_wave, inclusive[2], exclusive[2], total;
  int32_t lanes;
} scanned;

typedef struct library_args {
  const void *in;
  void *out;
  int32_t rows, columns;
} library_args;

/* `tiles` transposes a row-major matrix of 16-bit elements that fits one tile. */
enum { TILE_ROWS = 64, TILE_COLUMNS = 32 };

/* `vectors` converts so many elements for each thread. */
enum { CONVERTED = 8 };

#endif
