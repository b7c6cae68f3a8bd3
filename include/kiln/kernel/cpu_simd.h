/* The CPU's vector registers, and loops for the compiler to vectorise.
 *
 * A function that takes a type serves f32, f64 and i32 lanes. Give it a constant, and it folds to
 * one instruction. */
#ifndef KILN_KERNEL_CPU_SIMD_H
#define KILN_KERNEL_CPU_SIMD_H

#include "kiln/layout/index.h"
#include "kiln/types.h"

#define KILN_PRAGMA(...) _Pragma(#__VA_ARGS__)

/* Promises that the next loop's iterations are independent. It stays rolled, to keep code small. */
#define KILN_VECTORISE                                                                             \
  KILN_PRAGMA(clang loop vectorize(assume_safety) interleave_count(1) unroll(disable))
#define KILN_VECTORISE_BY(lanes)                                                                   \
  KILN_PRAGMA(clang loop vectorize(assume_safety) vectorize_width(lanes) interleave_count(1)       \
                  unroll(disable))

/* A vectorised loop of `i` from 0 to `count`. */
#define KILN_SIMD_FOR(i, count)                                                                    \
  KILN_VECTORISE                                                                                   \
  for (int64_t i = 0; (i) < (count); (i)++)

/* One register, as bytes or as lanes. In memory it is aligned to its size. */
typedef unsigned char kiln_simd __attribute__((vector_size(KILN_VECTOR_BYTES), may_alias));
typedef float kiln_simd_f32 __attribute__((vector_size(KILN_VECTOR_BYTES), may_alias));
typedef double kiln_simd_f64 __attribute__((vector_size(KILN_VECTOR_BYTES), may_alias));
typedef int32_t kiln_simd_i32 __attribute__((vector_size(KILN_VECTOR_BYTES), may_alias));

/* Runs a statement with `kiln_lane` and `kiln_lanes` as the C types of a lane and a register. */
#define KILN_WITH_LANES_(lane, lanes, ...)                                                         \
  {                                                                                                \
    __attribute__((unused)) typedef lane kiln_lane;                                                \
    __attribute__((unused)) typedef lanes kiln_lanes;                                              \
    __VA_ARGS__;                                                                                   \
  }                                                                                                \
  break
#define KILN_WITH_LANES(type, ...)                                                                 \
  switch (type) {                                                                                  \
  case KILN_F32:                                                                                   \
    KILN_WITH_LANES_(float, kiln_simd_f32, __VA_ARGS__);                                           \
  case KILN_F64:                                                                                   \
    KILN_WITH_LANES_(double, kiln_simd_f64, __VA_ARGS__);                                          \
  case KILN_I32:                                                                                   \
    KILN_WITH_LANES_(int32_t, kiln_simd_i32, __VA_ARGS__);                                         \
  default:                                                                                         \
    __builtin_trap();                                                                              \
  }

KILN_GLUE int kiln_simd_lanes(kiln_type type){
    KILN_WITH_LANES(type, return KILN_VECTOR_BYTES / sizeof(kiln_lane))}

KILN_GLUE kiln_simd kiln_simd_add(kiln_type type, kiln_simd a, kiln_simd b){
    KILN_WITH_LANES(type, return (kiln_simd)((kiln_lanes)a + (kiln_lanes)b))}

/* a * b + c, fused where the instruction set can. */
KILN_GLUE kiln_simd kiln_simd_fma(kiln_type type, kiln_simd a, kiln_simd b, kiln_simd c){
    KILN_WITH_LANES(type, return (kiln_simd)((kiln_lanes)a * (kiln_lanes)b + (kiln_lanes)c))}

/* Every lane a copy of one element of an array. Subtracting 0 keeps the sign of a zero. */
KILN_GLUE kiln_simd kiln_simd_broadcast(kiln_type type, const void *array, int64_t at){
    KILN_WITH_LANES(type, return (kiln_simd)(((const kiln_lane *)array)[at] - (kiln_lanes){0}))}

/* The sum of the lanes, taken pairwise, in the first lane. */
KILN_GLUE kiln_simd kiln_simd_reduce_add(kiln_type type, kiln_simd vector) {
  KILN_WITH_LANES(type, {
    enum { LANES = KILN_VECTOR_BYTES / sizeof(kiln_lane) };
    kiln_lanes sums = (kiln_lanes)vector;
    KILN_FOR (level, 4)
      KILN_FOR (i, LANES / 2)
        if (i < LANES >> (level + 1))
          sums[i] += sums[i + (LANES >> (level + 1))];
    return (kiln_simd)sums;
  })
}

/* An f32 stops growing once it is 2^24 times its next term, so a long sum is taken in bounded runs.
 * This adds one run's sums to f64 totals, or with `first` starts them. It leaves the totals,
 * rounded, in `sums`. */
static inline void kiln_add_to_totals(double *totals, float *sums, int64_t count, bool first) {
  KILN_SIMD_FOR (i, count) {
    totals[i] = first ? sums[i] : totals[i] + sums[i];
    sums[i] = (float)totals[i];
  }
}

#endif
