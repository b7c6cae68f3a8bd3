/* The result of a reduction over some of a row, and how two of them merge.
 *
 * Several reductions take two passes over the terms that a thread holds. The first seeks a pivot:
 * their maximum, or their mean. The second sums relative to it. */
#ifndef KILN_ROWS_PARTIAL_H
#define KILN_ROWS_PARTIAL_H

#include "kiln/kernel/welford.h"
#include "rows/op/form.h"
#include "rows/real.h"

static inline bool on_integers(rows_reduction how) {
  return how >= ROWS_ADD_INTEGERS;
}

/* Sets of reductions, with a bit for each. The last three say which fields of a partial result a
 * reduction uses. */
enum {
  FIND_PLACE = 1 << ROWS_ARGMAX | 1 << ROWS_ARGMAX_INTEGERS,
  SUM_EXPONENTIALS = 1 << ROWS_LOGSUMEXP | 1 << ROWS_LOGSUMEXP_ADD,
  SUM_TWO = 1 << ROWS_ADD_TWO | 1 << ROWS_LOGSUMEXP_ADD,
  USE_PIVOT = FIND_PLACE | SUM_EXPONENTIALS | 1 << ROWS_MOMENTS,
  USE_SUM = ~FIND_PLACE,
  USE_OTHER = FIND_PLACE | SUM_TWO | 1 << ROWS_MOMENTS
};

#define finds_place(how) (FIND_PLACE >> (how) & 1)
#define sums_exponentials(how) (SUM_EXPONENTIALS >> (how) & 1)
#define has_two_sums(how) (SUM_TWO >> (how) & 1)
#define has_pivot(how) (USE_PIVOT >> (how) & 1)
#define has_sum(how) (USE_SUM >> (how) & 1)
#define has_other(how) (USE_OTHER >> (how) & 1)

/* exp(x) in few instructions. Results under the least normal number may become 0, and the error
 * grows with |x| as x's own rounding does. */
static inline float quick_exp_f32(float x) {
#if KILN_ON_GPU
  return kiln_exp2_normal(x * KILN_LOG2_E);
#else
  /* At these limits the power of two is 0 and infinity. A NaN passes both. */
  x = x < -88 ? -88 : x;
  x = x > 89 ? 89 : x;
  const float shifted = x * KILN_LOG2_E + (0x1.8p23F + 127);
  const float fraction = x * KILN_LOG2_E - (shifted - (0x1.8p23F + 127));
  /* A minimax fit of 2^fraction, to an ulp. */
  const float terms[] = {0.00132647273F, 0.00967151299F, 0.0555073358F,
                         0.240222424F,   0.693147004F,   1};
  float sum = 0;
  KILN_HORNER(sum, fraction, terms);
  return sum * kiln_as_f32(kiln_bits_f32(shifted) << 23);
#endif
}

static inline double quick_exp_f64(double x) {
  return kiln_exp_f64(x);
}

#define quick_exp(x) KILN_REAL_(quick_exp, x)(x)

/* `other` is a second sum, the count of the moments, or the bits of argmax's place. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_PARTIAL_(type, number, integer, S, LARGEST, LAST)                                   \
  typedef struct type {                                                                            \
    number pivot, sum, other;                                                                      \
  } type;                                                                                          \
                                                                                                   \
  static inline integer type##_bits(number value) {                                                \
    return KILN_BIT_CAST(integer, number, value);                                                  \
  }                                                                                                \
                                                                                                   \
  static inline number type##_number(integer bits) {                                               \
    return KILN_BIT_CAST(number, integer, bits);                                                   \
  }                                                                                                \
                                                                                                   \
  /* A softmax's pivot stays finite, so that -inf less it is no NaN. */                            \
  static inline type empty_##type(rows_reduction how) {                                            \
    const number lowest = on_integers(how) ? type##_number(-LAST - 1) : -(number)__builtin_inf();  \
    const number one = on_integers(how) ? type##_number(1) : 1;                                    \
    if (finds_place(how))                                                                          \
      return (type){.pivot = lowest, .other = type##_number(LAST)};                                \
    if (how == ROWS_MAX || how == ROWS_MAX_INTEGERS)                                               \
      return (type){.sum = lowest};                                                                \
    return (type){.pivot = sums_exponentials(how) ? -LARGEST : 0,                                  \
                  .sum = how == ROWS_MULTIPLY || how == ROWS_MULTIPLY_INTEGERS ? one : 0};         \
  }                                                                                                \
                                                                                                   \
  /* A NaN wins, but for exponentials, whose sum carries it. */                                    \
  static inline number type##_larger(rows_reduction how, number a, number b) {                     \
    if (on_integers(how))                                                                          \
      return type##_bits(a) > type##_bits(b) ? a : b;                                              \
    if (sums_exponentials(how) && !KILN_ON_GPU)                                                    \
      return b > a ? b : a;                                                                        \
    return sums_exponentials(how) ? __builtin_elementwise_max(a, b) : kiln_max_##S(a, b);          \
  }                                                                                                \
                                                                                                   \
  /* The place, if the value there is the pivot. */                                                \
  static inline number type##_place(rows_reduction how, number pivot, number value,                \
                                    number place) {                                                \
    const bool found = on_integers(how) ? type##_bits(value) == type##_bits(pivot)                 \
                                        : (value == pivot) | __builtin_isnan(value);               \
    return found ? place : type##_number(LAST);                                                    \
  }                                                                                                \
                                                                                                   \
  /* For two that have the same pivot. Integers wrap, so that their order does not matter. */      \
  static inline type add_##type(rows_reduction how, type a, type b) {                              \
    const uint64_t left = (uint64_t)type##_bits(a.sum), right = (uint64_t)type##_bits(b.sum);      \
    if (finds_place(how))                                                                          \
      a.other = type##_bits(a.other) < type##_bits(b.other) ? a.other : b.other;                   \
    else if (how == ROWS_MAX || how == ROWS_MAX_INTEGERS)                                          \
      a.sum = type##_larger(how, a.sum, b.sum);                                                    \
    else if (on_integers(how))                                                                     \
      a.sum = type##_number((integer)(how == ROWS_ADD_INTEGERS ? left + right : left * right));    \
    else                                                                                           \
      a.sum = how == ROWS_MULTIPLY ? a.sum * b.sum : a.sum + b.sum;                                \
    a.other = has_two_sums(how) ? a.other + b.other : a.other;                                     \
    return a;                                                                                      \
  }                                                                                                \
                                                                                                   \
  static inline type type##_moved(rows_reduction how, type of, number pivot) {                     \
    if (finds_place(how))                                                                          \
      return (type){.pivot = pivot, .other = type##_place(how, pivot, of.pivot, of.other)};        \
    return (type){pivot, of.sum * quick_exp(of.pivot - pivot), of.other};                          \
  }                                                                                                \
                                                                                                   \
  static inline type merge_##type(rows_reduction how, type a, type b) {                            \
    if (how == ROWS_MOMENTS) {                                                                     \
      const kiln_welford_##S both =                                                                \
          kiln_welford_merge_##S((kiln_welford_##S){a.pivot, a.sum, a.other},                      \
                                 (kiln_welford_##S){b.pivot, b.sum, b.other});                     \
      return (type){both.mean, both.m2, both.count};                                               \
    }                                                                                              \
    if (!has_pivot(how))                                                                           \
      return add_##type(how, a, b);                                                                \
    const number pivot = type##_larger(how, a.pivot, b.pivot);                                     \
    return add_##type(how, type##_moved(how, a, pivot), type##_moved(how, b, pivot));              \
  }
// NOLINTEND(bugprone-macro-parentheses)

/* A `partial` is in the compute type. A `total`, of many of them, is in f64. */
#ifdef ROWS_NARROW
#define REAL_MAX __FLT_MAX__
DEFINE_PARTIAL_(partial, float, int32_t, f32, REAL_MAX, INT32_MAX)
#else
#define REAL_MAX __DBL_MAX__
DEFINE_PARTIAL_(partial, double, int64_t, f64, REAL_MAX, INT64_MAX)
#endif
DEFINE_PARTIAL_(total, double, int64_t, f64, REAL_MAX, INT64_MAX)

static inline total widened(rows_reduction how, partial of) {
  return (total){of.pivot, of.sum, finds_place(how) ? total_number(bits_of(of.other)) : of.other};
}

static inline partial narrowed(rows_reduction how, total of) {
  return (partial){(real)of.pivot, (real)of.sum,
                   finds_place(how) ? from_bits((whole)total_bits(of.other)) : (real)of.other};
}

/* The first pass. It starts from the empty result's pivot. A mean is sought as a distance from
 * `origin`, which is any of the values, so that a constant's is exact. */
static inline real sought_of(rows_reduction how, real value, real origin) {
  return how == ROWS_MOMENTS ? value - origin : value;
}

static inline real seek(rows_reduction how, real a, real b) {
  return how == ROWS_MOMENTS ? a + b : partial_larger(how, a, b);
}

/* What the second pass starts from. */
static inline partial pivoted(rows_reduction how, real sought, real origin, real count) {
  partial made = empty_partial(how);
  made.pivot = sought;
  if (sums_exponentials(how))
    made.pivot = sought < REAL_MAX ? sought : REAL_MAX;
  if (how == ROWS_MOMENTS)
    made = (partial){.pivot = origin + sought * kiln_per_count(count), .other = count};
  return made;
}

/* What one element gives to a reduction. */
typedef struct terms {
  real value, second;
} terms;

/* What the second pass adds for it. */
static inline partial term_of(rows_reduction how, real pivot, terms of, whole place) {
  if (finds_place(how))
    return (partial){.other = partial_place(how, pivot, of.value, from_bits(place))};
  const real distance = of.value - pivot;
  return (partial){.sum = sums_exponentials(how) ? quick_exp(distance)
                          : how == ROWS_MOMENTS  ? distance * distance
                                                 : of.value,
                   .other = of.second};
}

#endif
