/* Vectors and matrices of the compute type. A matrix's lines are whole, aligned vectors. */
#ifndef KILN_ATTENTION_CPU_VECTORS_H
#define KILN_ATTENTION_CPU_VECTORS_H

#include "attention/cpu/args.h"
#include "attention/row.h"
#include "kiln/kernel/cpu_transpose.h"

enum { LANES = KILN_VECTOR_BYTES / sizeof(compute_t) };

typedef compute_t lanes __attribute__((vector_size(KILN_VECTOR_BYTES), may_alias));
typedef __typeof__((lanes){0} < 0) lane_flags;

static inline lanes select_lanes(lane_flags flags, lanes where_set, lanes elsewhere) {
  return (lanes)((flags & (lane_flags)where_set) | (~flags & (lane_flags)elsewhere));
}

static inline lanes larger_lanes(lanes a, lanes b) {
  return select_lanes(b > a, b, a);
}

static inline compute_t sum_of(lanes all) {
  return ((lanes)kiln_simd_reduce_add(COMPUTE, (kiln_simd)all))[0];
}

KILN_GLUE void exponentials(lanes x[ABREAST]) {
  compute_t *each = (compute_t *)x;
  KILN_VECTORISE_BY(ABREAST * LANES)
  for (int i = 0; i < ABREAST * LANES; i++)
    each[i] = exponential(each[i]);
}

typedef struct matrix {
  compute_t *data;
  int64_t pitch;
} matrix;

static inline matrix from_corner(matrix of, int64_t line, int64_t column) {
  return (matrix){of.data + line * of.pitch + column, of.pitch};
}

static inline lanes *vector_at(matrix of, int64_t line, int64_t column) {
  return (lanes *)from_corner(of, line, column).data;
}

static inline void fill(matrix of, int64_t lines, int64_t columns, compute_t value) {
  for (int64_t i = 0; i < lines; i++)
    for (int64_t j = 0; j < columns; j += LANES)
      *vector_at(of, i, j) = value - (lanes){0};
}

/* LANES lines become as many columns of `to`. */
static inline void transpose_lines(const char *const lines[LANES], int columns, matrix to) {
  KILN_NO_UNROLL
  for (int column = 0; column < columns; column += KILN_LANE_BYTES / sizeof(compute_t))
    kiln_transpose_block((char *)to.data, to.pitch, lines, column, sizeof(compute_t));
}

/* Of whole squares of LANES. */
static inline void transpose(matrix from, int count, int columns, matrix to) {
  for (int first = 0; first < count; first += LANES) {
    const char *lines[LANES];
    KILN_FOR (i, LANES)
      lines[i] = (const char *)vector_at(from, first + i, 0);
    transpose_lines(lines, columns, from_corner(to, 0, first));
  }
}

#endif
