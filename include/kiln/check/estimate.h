/* A value in float64, with how far a correct kernel may be from it. */
#ifndef KILN_CHECK_ESTIMATE_H
#define KILN_CHECK_ESTIMATE_H

#include <float.h>
#include <math.h>

#include "kiln/check.h"

typedef struct kiln_bounded {
  double value, error;
} kiln_bounded;

static inline kiln_bounded kiln_known(double value) {
  return (kiln_bounded){value, 0};
}

/* The most that one rounding changes a value, relatively. */
static inline double kiln_roundoff(kiln_type compute) {
  return compute == KILN_F64 ? DBL_EPSILON / 2 : FLT_EPSILON / 2;
}

/* The least normal number, below which roundings are no longer relative. */
static inline double kiln_least_normal(kiln_type compute) {
  return compute == KILN_F64 ? DBL_MIN : FLT_MIN;
}

/* After so many roundings. Near the type's largest number a kernel may overflow, and give anything.
 */
static inline kiln_bounded kiln_rounded(kiln_bounded of, double roundings, kiln_type compute) {
  const double size = fabs(of.value) + of.error;
  if (size > (compute == KILN_F64 ? DBL_MAX : FLT_MAX) / 4)
    return (kiln_bounded){of.value, INFINITY};
  return size == 0 ? of
                   : (kiln_bounded){of.value, of.error + roundings * kiln_roundoff(compute) *
                                                             (size + kiln_least_normal(compute))};
}

/* Neither of these rounds. */
static inline kiln_bounded kiln_plus(kiln_bounded a, kiln_bounded b) {
  return (kiln_bounded){a.value + b.value, a.error + b.error};
}

static inline kiln_bounded kiln_times(kiln_bounded a, kiln_bounded b) {
  return (kiln_bounded){a.value * b.value,
                        fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error};
}

static inline kiln_bounded kiln_minus(kiln_bounded a, kiln_bounded b) {
  return kiln_plus(a, (kiln_bounded){-b.value, b.error});
}

static inline kiln_range kiln_range_of(kiln_bounded of) {
  if (isnan(of.value) && !isinf(of.error))
    return kiln_exactly(NAN);
  if (!isfinite(of.value) || !isfinite(of.error))
    return (kiln_range){-INFINITY, INFINITY, true};
  return (kiln_range){of.value - of.error, of.value + of.error, false};
}

/* A kernel that computes in f32 may round to f32 on its way to a narrower type, or may not. */
static inline kiln_range kiln_through(kiln_type compute, kiln_range range) {
  if (compute != KILN_F32 || range.low > range.high)
    return range;
  return (kiln_range){fmin(range.low, (float)range.low), fmax(range.high, (float)range.high),
                      range.nan};
}

static inline kiln_bounded kiln_estimate_of(kiln_range range) {
  if (range.low > range.high)
    return kiln_known(NAN);
  const double half = range.low == range.high ? 0 : (range.high - range.low) / 2;
  return (kiln_bounded){range.low + half, range.nan ? INFINITY : half};
}

#endif
