/* Fused functions' operations on integers. They saturate, so that a result too large for 64 bits
 * is still stored as its type's limit. The compiler drops the checks where narrow inputs allow. */
#ifndef KILN_KERNEL_MATH_I64_H
#define KILN_KERNEL_MATH_I64_H

#include <stdint.h>

static inline int64_t kiln_add_i64(int64_t a, int64_t b) {
  return __builtin_elementwise_add_sat(a, b);
}

static inline int64_t kiln_sub_i64(int64_t a, int64_t b) {
  return __builtin_elementwise_sub_sat(a, b);
}

static inline int64_t kiln_mul_i64(int64_t a, int64_t b) {
  const int64_t limit = (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? limit : product;
}

static inline int64_t kiln_abs_i64(int64_t a) {
  return a < 0 ? kiln_sub_i64(0, a) : a;
}

static inline int64_t kiln_min_i64(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t kiln_max_i64(int64_t a, int64_t b) {
  return a > b ? a : b;
}

#endif
