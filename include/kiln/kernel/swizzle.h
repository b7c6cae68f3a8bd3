/* Swizzled tiles in shared memory.
 *
 * The rows of a tile start in the same banks, so threads that go down a column would conflict. A
 * swizzle permutes the vectors of each row, by an exclusive or with the row's phase. */
#ifndef KILN_KERNEL_SWIZZLE_H
#define KILN_KERNEL_SWIZZLE_H

#include "kiln/layout/tensor.h"

/* All constants, and powers of two. Columns may count elements or bytes, as `vector` does. */
typedef struct kiln_swizzle {
  int vector;         /* so many columns stay together */
  int rows_per_phase; /* so many consecutive rows are permuted alike */
  int phases;         /* with 1, nothing moves; vector * phases divides a row */
  int rows_per_skew;  /* if not 0, rows this far apart differ too, for a transposing writer */
} kiln_swizzle;

/* Where in its row a column is kept. It is its own inverse. */
static inline int kiln_swizzled(kiln_swizzle swizzle, int row, int column) {
  const unsigned skew = swizzle.rows_per_skew ? (unsigned)row / (unsigned)swizzle.rows_per_skew : 0;
  const unsigned phase =
      ((unsigned)row / (unsigned)swizzle.rows_per_phase ^ skew) & (unsigned)(swizzle.phases - 1);
  return (int)((unsigned)column ^ phase * (unsigned)swizzle.vector);
}

/* Puts one 16-byte column of 8 consecutive rows in different banks, as ldmatrix wants. For rows of
 * 32, 64 and 128 bytes, it is the swizzle of TMA and WGMMA. To count bytes, give elements of 1. */
static inline kiln_swizzle kiln_swizzle_for(int columns, int element_bytes) {
  const int row_bytes = columns * element_bytes, rows = row_bytes < 128 ? 128 / row_bytes : 1;
  return (kiln_swizzle){
      .vector = 16 / element_bytes, .rows_per_phase = rows, .phases = rows < 8 ? 8 / rows : 1};
}

/* The constant layout of a tile with two axes. */
typedef struct kiln_shared_tile {
  int shape[2];
  int axis; /* along which its rows run */
  kiln_swizzle swizzle;
} kiln_shared_tile;

/* In elements, from the tile's start. */
static inline int kiln_shared_offset(kiln_shared_tile tile, int first, int second) {
  const int row = tile.axis ? first : second, column = tile.axis ? second : first;
  return row * (tile.axis ? tile.shape[1] : tile.shape[0]) +
         kiln_swizzled(tile.swizzle, row, column);
}

/* The same in bytes. To swizzle those saves a shift for each address. */
static inline int kiln_shared_byte(kiln_shared_tile tile, int element_bytes, int first,
                                   int second) {
  const int row = tile.axis ? first : second, column = tile.axis ? second : first;
  tile.swizzle.vector *= element_bytes;
  return row * (tile.axis ? tile.shape[1] : tile.shape[0]) * element_bytes +
         kiln_swizzled(tile.swizzle, row, column * element_bytes);
}

static inline kiln_place kiln_shared_place(const void *tile, kiln_tuple coord) {
  return (kiln_place){
      kiln_shared_offset(*(const kiln_shared_tile *)tile, (int)coord.at[0], (int)coord.at[1]),
      true};
}

/* A tensor that divides and copies like any other. `tile` must outlive it. */
KILN_GLUE kiln_tensor kiln_shared_tensor(void *data, int element_bytes,
                                         const kiln_shared_tile *tile) {
  return kiln_tensor_by(data, element_bytes, KILN_SHARED_MEMORY,
                        KILN_TUPLE(tile->shape[0], tile->shape[1]), kiln_shared_place, tile);
}

#endif
