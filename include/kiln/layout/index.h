/* The index type, the loops that fold away, and division without a divide instruction. */
#ifndef KILN_LAYOUT_INDEX_H
#define KILN_LAYOUT_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A translation unit indexes in 32 or in 64 bits. Its sizes and offsets must fit, as signed. */
#ifndef KILN_INDEX_BITS
#define KILN_INDEX_BITS 64
#endif
#if KILN_INDEX_BITS == 32
typedef int32_t kiln_index;
typedef uint32_t kiln_uindex;
#else
typedef int64_t kiln_index;
typedef uint64_t kiln_uindex;
#endif

/* Unrolling is what lets constants fold. Sanitised builds compile far faster without it. */
#if defined(__clang__) && !defined(KILN_KEEP_LOOPS)
#define KILN_UNROLL _Pragma("clang loop unroll(full)")
#define KILN_NO_UNROLL _Pragma("clang loop unroll(disable)")
#else
#define KILN_UNROLL
#define KILN_NO_UNROLL
#endif

/* For a function that mostly calls others. Optimising it before its constants are known would cost
 * more compile time than it saves. */
#if defined(__clang__) && !defined(KILN_KEEP_LOOPS)
#define KILN_GLUE static inline __attribute__((always_inline))
#else
#define KILN_GLUE static inline
#endif

/* An unrolled loop of `i` from 0 to a compile-time count. */
#define KILN_FOR(i, count)                                                                         \
  KILN_UNROLL                                                                                      \
  for (int i = 0; (i) < (count); (i)++)

static inline kiln_index kiln_min(kiln_index a, kiln_index b) {
  return a < b ? a : b;
}

static inline kiln_index kiln_max(kiln_index a, kiln_index b) {
  return a > b ? a : b;
}

/* For a >= 0 and b > 0. Unsigned, so that a power of two becomes one shift. */
static inline kiln_index kiln_div(kiln_index a, kiln_index b) {
  return (kiln_index)((kiln_uindex)a / (kiln_uindex)b);
}

static inline kiln_index kiln_mod(kiln_index a, kiln_index b) {
  return (kiln_index)((kiln_uindex)a % (kiln_uindex)b);
}

static inline kiln_index kiln_ceil_div(kiln_index a, kiln_index b) {
  return (kiln_index)(((kiln_uindex)a + (kiln_uindex)b - 1) / (kiln_uindex)b);
}

static inline kiln_index kiln_round_up(kiln_index a, kiln_index multiple) {
  return kiln_ceil_div(a, multiple) * multiple;
}

/* A run-time size with its magic numbers. The host makes it; it has the same bytes under either
 * index width, so it can be a kernel's argument. */
typedef struct kiln_extent {
  int64_t size;
  uint64_t magic64;
  uint32_t magic32;
  int32_t shift;
} kiln_extent;

/* With s = ceil(log2 d) and m = ceil(2^(w-1+s) / d), the high word of 2n * m, shifted by s, is
 * n / d for every n below 2^(w-1). Spending the sign bit keeps m within w bits, for d = 1 too. */
static inline kiln_extent kiln_extent_of(int64_t size) {
  const uint64_t divisor = size > 0 ? (uint64_t)size : 1;
  const int shift = divisor > 1 ? 64 - __builtin_clzll(divisor - 1) : 0;
  const uint64_t magic = (uint64_t)((((__uint128_t)1 << (63 + shift)) + divisor - 1) / divisor);
  const uint32_t narrow = (uint32_t)(magic >> 32) + ((uint32_t)magic != 0);
  return (kiln_extent){size, magic, narrow, shift};
}

static inline kiln_uindex kiln_magic_of(kiln_extent extent) {
  return (kiln_uindex)(KILN_INDEX_BITS == 32 ? extent.magic32 : extent.magic64);
}

/* For n below 2^31, whatever the index type. */
static inline uint32_t kiln_magic_div32(uint32_t n, uint32_t magic, int shift) {
#ifdef __NVPTX__
  /* The plain form multiplies in 64 bits wherever `magic` was widened in an earlier branch. */
  return __nvvm_mulhi_ui(n << 1, magic) >> shift;
#else
  return (uint32_t)((uint64_t)(n << 1) * magic >> 32) >> shift;
#endif
}

static inline kiln_index kiln_magic_div(kiln_index n, kiln_uindex magic, int shift) {
#if KILN_INDEX_BITS == 32
  return (kiln_index)kiln_magic_div32((uint32_t)n, magic, shift);
#else
  return (kiln_index)((uint64_t)((__uint128_t)((uint64_t)n << 1) * magic >> 64) >> shift);
#endif
}

/* n / by.size, exact wherever n >= 0 and by.size >= 1 both fit a kiln_index. */
static inline kiln_index kiln_divide(kiln_index n, kiln_extent by) {
  return kiln_magic_div(n, kiln_magic_of(by), by.shift);
}

/* Returns the quotient, and leaves the remainder in `n`. */
static inline kiln_index kiln_divmod(kiln_index *n, kiln_extent by) {
  const kiln_index quotient = kiln_divide(*n, by);
  *n -= quotient * (kiln_index)by.size;
  return quotient;
}

#endif
