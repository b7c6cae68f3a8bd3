#include "rows/check/sums.h"

/* How many roundings' worth a sum may be off, relative to the sum of its terms' sizes. In f32 no
 * kernel adds more than about 1024 in a row. */
static double sum_roundings(double terms, kiln_type compute) {
  return 32 + (compute == KILN_F64 ? sqrt(terms) : fmin(sqrt(terms), 512));
}

void add_term(bounded_sum *to, kiln_bounded term) {
  to->value += term.value;
  to->size += fabs(term.value);
  to->error += term.error;
  to->count++;
  to->inexact |= term.error != 0 || term.value != rint(term.value);
}

/* Small integers add up exactly in any order, so that even one lost term shows. */
kiln_bounded sum_of(const bounded_sum *of, kiln_type compute) {
  const bool exact = !of->inexact && of->size * kiln_roundoff(compute) <= 1;
  const kiln_bounded size = {isnan(of->size) ? 0 : of->size, of->error};
  return (kiln_bounded){
      (double)of->value,
      exact ? 0 : kiln_rounded(size, sum_roundings(of->count, compute), compute).error};
}

kiln_range range_of_sum(const bounded_sum *of, kiln_bounded value) {
  return isfinite(of->value) || !isfinite(of->error) ? kiln_range_of(value)
                                                     : kiln_exactly(value.value);
}

/* Partial means are rounded as they merge, which moves M2 by their error times the spread. A set
 * with no spread has none of this: its statistics must be exact. */
set_moments moments_of(const element_sets *sets, int64_t set, element_value *value,
                       const void *context, kiln_type compute) {
  const double n = fmax((double)sets->length, 1), u = kiln_roundoff(compute),
               tiny = kiln_least_normal(compute);
  long double sum = 0, left = 0, squares = 0;
  double errors = 0; /* squared */
  EACH_IN_SET (at, sets, set)
    sum += value(context, at.coord).value;
  const double rough = (double)(sum / n);
  EACH_IN_SET (at, sets, set) {
    const kiln_bounded one = value(context, at.coord);
    const long double distance = (long double)one.value - rough;
    left += distance, squares += distance * distance, errors += one.error * one.error;
  }
  const double mean = (double)(rough + left / n), spread = (double)(squares - left * left / n);
  const double m2 = spread < 0 ? 0 : spread, deviation = sqrt(m2 / n),
               noise = sum_roundings(n, compute) * u;
  const double drift = m2 == 0 && errors == 0 ? 0 : 8 * u * (fabs(mean) + tiny) + sqrt(errors / n);
  const double m2_error =
      4 * noise * m2 + n * (drift * (2 * deviation + drift) + (drift > 0 ? tiny : 0));
  set_moments made = {{mean, drift + noise * deviation},
                      kiln_rounded((kiln_bounded){m2, m2_error}, 1, compute)};
  /* Any value that is not finite leaves the variance NaN, and the mean anything. */
  if (isnan(m2))
    made.m2.error = isfinite(errors) ? 0 : INFINITY;
  if (isnan(m2) || isinf(made.m2.error))
    made.mean.error = INFINITY;
  return made;
}

kiln_bounded exponent_of(kiln_bounded value, double largest, kiln_type compute) {
  const double distance = value.value - largest;
  if (distance == -INFINITY)
    return kiln_known(distance);
  return (kiln_bounded){distance, value.error + (8 + 4 * fabs(distance)) * kiln_roundoff(compute)};
}

set_exponentials exponentials_of(const element_sets *sets, int64_t set, element_value *value,
                                 const void *context, kiln_type compute) {
  set_exponentials made = {.largest = -INFINITY};
  EACH_IN_SET (at, sets, set) {
    const kiln_bounded one = value(context, at.coord);
    made.largest = fmax(made.largest, one.value);
    made.nan |= isnan(one.value);
    made.unsure |= isinf(one.error);
  }
  if (!isfinite(made.largest))
    return made;
  long double low = 0, high = 0;
  EACH_IN_SET (at, sets, set) {
    const kiln_bounded exponent = exponent_of(value(context, at.coord), made.largest, compute);
    low += exp(exponent.value - exponent.error);
    high += exp(exponent.value + exponent.error);
  }
  const double noise = sum_roundings((double)sets->length, compute) * kiln_roundoff(compute);
  made.low = (double)low * (1 - noise);
  made.high = (double)high * (1 + noise);
  made.unsure |=
      made.low == 0 || isinf(made.high) || (compute == KILN_F32 && fabs(made.largest) > FLT_MAX);
  return made;
}

kiln_bounded log_sum_of(const set_exponentials *of, kiln_type compute) {
  return kiln_rounded(kiln_estimate_of((kiln_range){log(of->low), log(of->high), false}), 4,
                      compute);
}

kiln_range logsumexp_of(const set_exponentials *of, kiln_type compute) {
  if (of->unsure)
    return (kiln_range){-INFINITY, INFINITY, true};
  if (of->nan || isinf(of->largest))
    return kiln_exactly(of->nan ? NAN : of->largest);
  return kiln_range_of(
      kiln_rounded(kiln_plus(kiln_known(of->largest), log_sum_of(of, compute)), 2, compute));
}

kiln_bounded exponential_of(kiln_bounded exponent, kiln_type compute) {
  const double value = exp(exponent.value);
  if (exponent.value == -INFINITY)
    return kiln_known(0);
  return (kiln_bounded){value, exp(exponent.value + exponent.error) - value +
                                   2 * kiln_least_normal(compute)};
}
