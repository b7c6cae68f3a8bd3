/* A value in float64, with how far a correct kernel may be from it. */
#ifndef KILN_TOOLS_ESTIMATE_H
#define KILN_TOOLS_ESTIMATE_H

#include <float.h>
#include <math.h>

#include "check/reference.h"

typedef struct estimate {
  double value, error;
} estimate;

static inline estimate known(double value) {
  return (estimate){value, 0};
}

/* The most that one rounding changes a value, relatively. */
static inline double roundoff(kiln_type compute) {
  return compute == KILN_F64 ? DBL_EPSILON / 2 : FLT_EPSILON / 2;
}

/* The least normal number, below which roundings are no longer relative. */
static inline double least_normal(kiln_type compute) {
  return compute == KILN_F64 ? DBL_MIN : FLT_MIN;
}

/* After so many roundings. Near the type's largest number a kernel may overflow, and give anything.
 */
static inline estimate rounded(estimate of, double roundings, kiln_type compute) {
  const double size = fabs(of.value) + of.error;
  if (size > (compute == KILN_F64 ? DBL_MAX : FLT_MAX) / 4)
    return (estimate){of.value, INFINITY};
  return size == 0 ? of
                   : (estimate){of.value, of.error + roundings * roundoff(compute) *
                                                         (size + least_normal(compute))};
}

/* Neither of these rounds. */
static inline estimate plus(estimate a, estimate b) {
  return (estimate){a.value + b.value, a.error + b.error};
}

static inline estimate times(estimate a, estimate b) {
  return (estimate){a.value * b.value,
                    fabs(a.value) * b.error + fabs(b.value) * a.error + a.error * b.error};
}

static inline estimate minus(estimate a, estimate b) {
  return plus(a, (estimate){-b.value, b.error});
}

static inline kiln_range range_of(estimate of) {
  if (isnan(of.value) && !isinf(of.error))
    return exactly(NAN);
  if (!isfinite(of.value) || !isfinite(of.error))
    return (kiln_range){-INFINITY, INFINITY, true};
  return (kiln_range){of.value - of.error, of.value + of.error, false};
}

static inline estimate estimate_of(kiln_range range) {
  if (range.low > range.high)
    return known(NAN);
  const double half = range.low == range.high ? 0 : (range.high - range.low) / 2;
  return (estimate){range.low + half, range.nan ? INFINITY : half};
}

#endif
