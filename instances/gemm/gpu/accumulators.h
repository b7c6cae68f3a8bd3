/* Elements of a and b widened to the accumulator's type, and vectors of accumulators in memory. */
#ifndef KILN_GEMM_GPU_ACCUMULATORS_H
#define KILN_GEMM_GPU_ACCUMULATORS_H

#include "kiln/kernel/vector.h"

/* The bytes of an element of a or b. */
enum { SIZE = sizeof(type_t) };

typedef sum_t acc_t;

/* The compute type that holds an accumulator: itself, or int64_t for an int32_t. */
typedef __typeof__(_Generic((acc_t)0, int32_t: (int64_t)0, default: (acc_t)0)) acc_value;

static inline acc_t widen(uint64_t bits) {
  return (acc_t)KILN_TYPED(kiln_decode, acc_value)(TYPE, bits);
}

/* Fused from the start. LLVM's vectoriser may part a multiplication from its addition. */
static inline acc_t multiply_add(acc_t a, acc_t b, acc_t c) {
  /* NOLINTBEGIN(bugprone-narrowing-conversions): it also reads the cases that are not chosen */
  return _Generic(c,
      float: __builtin_fmaf(a, b, c),
      double: __builtin_fma(a, b, c),
      default: a *b + c);
  /* NOLINTEND(bugprone-narrowing-conversions) */
}

/* `count` elements of a or b, from an address that is aligned to them or to 16 bytes. */
KILN_GLUE void load_widened(acc_t *to, const void *from, int count) {
  const int width = (int)kiln_min(count, 16 / SIZE);
  KILN_FOR (i, count) {
    const kiln_vector vector = kiln_vector_load((const char *)from + i / width * 16, width * SIZE);
    to[i] = widen(kiln_vector_get(vector, SIZE, i % width));
  }
}

typedef union acc_vector {
  kiln_vector bits;
  acc_t at[16 / sizeof(acc_t)];
} acc_vector;

/* `count` is a power of two. These move bits, where kiln_load_values would convert them. */
KILN_GLUE void load_accumulators(acc_t *to, const acc_t *from, int count) {
  const int width = (int)kiln_min(count, 16 / sizeof(acc_t));
  KILN_FOR (v, count / width) {
    const acc_vector vector = {kiln_vector_load(from + v * width, width * (int)sizeof(acc_t))};
    KILN_FOR (i, width)
      to[v * width + i] = vector.at[i];
  }
}

KILN_GLUE void store_accumulators(acc_t *to, const acc_t *from, int count) {
  const int width = (int)kiln_min(count, 16 / sizeof(acc_t));
  KILN_FOR (v, count / width) {
    acc_vector vector = {{0}};
    KILN_FOR (i, width)
      vector.at[i] = from[v * width + i];
    kiln_vector_store(to + v * width, width * (int)sizeof(acc_t), vector.bits);
  }
}

#endif
