/* Elements of a and b as the type that sums them, and vectors of sums in memory. */
#ifndef KILN_GEMM_GPU_SUMS_H
#define KILN_GEMM_GPU_SUMS_H

#include "common/element.h"
#include "kiln/layout/index.h"

static inline sum_t widen(uint64_t bits) {
  if (SUM_TYPE == KILN_F32)
    return (sum_t)kiln_decode_f32(TYPE, bits);
  return SUM_TYPE == KILN_F64 ? (sum_t)kiln_as_f64(bits) : (sum_t)kiln_decode_i64(TYPE, bits);
}

/* The elements in one access to `count` of them, which is a power of two. */
static inline int piece_of(int count, int size) {
  return count * size < 16 ? count : 16 / size;
}

/* `count` elements of a or b, from an address that is aligned to them or to 16 bytes. */
KILN_GLUE void load_widened(sum_t *to, const void *from, int count) {
  const int size = sizeof(type_t), piece = piece_of(count, size);
  KILN_FOR (i, count) {
    const kiln_vector vector =
        kiln_vector_load((const type_t *)from + i / piece * piece, piece * size);
    to[i] = widen(kiln_vector_get(vector, size, i % piece));
  }
}

typedef union sums_vector {
  kiln_vector bits;
  sum_t at[16 / sizeof(sum_t)];
} sums_vector;

KILN_GLUE void load_sums(sum_t *to, const sum_t *from, int count) {
  const int piece = piece_of(count, sizeof(sum_t));
  KILN_FOR (p, count / piece) {
    const sums_vector vector = {kiln_vector_load(from + p * piece, piece * (int)sizeof(sum_t))};
    KILN_FOR (i, piece)
      to[p * piece + i] = vector.at[i];
  }
}

KILN_GLUE void store_sums(sum_t *to, const sum_t *from, int count) {
  const int piece = piece_of(count, sizeof(sum_t));
  KILN_FOR (p, count / piece) {
    sums_vector vector = {{0}};
    KILN_FOR (i, piece)
      vector.at[i] = from[p * piece + i];
    kiln_vector_store(to + p * piece, piece * (int)sizeof(sum_t), vector.bits);
  }
}

#endif
