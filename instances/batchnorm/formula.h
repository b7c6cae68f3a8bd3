/* What a pass leaves for each channel, and what the last pass needs of it. */
#ifndef KILN_BATCHNORM_FORMULA_H
#define KILN_BATCHNORM_FORMULA_H

#include "batchnorm/args.h"

static inline bool is_below_normal(acc_t value) {
  const acc_t least = sizeof(acc_t) == sizeof(float) ? (acc_t)0x1p-126 : (acc_t)0x1p-1022;
  return __builtin_elementwise_abs(value) < least;
}

/* Of dy, and of dy * (x - mean). Times inv_std, the second is dscale. */
typedef struct gradient_sums {
  acc_t dy, dy_x;
} gradient_sums;

static inline gradient_sums sums_merge(gradient_sums a, gradient_sums b) {
  return (gradient_sums){a.dy + b.dy, a.dy_x + b.dy_x};
}

/* With no values and no eps, inv_std is infinite. */
static inline acc_t dscale_of(const batchnorm_args *args, gradient_sums sums, acc_t inv_std) {
  return args->per_count == 0 ? 0 : sums.dy_x * inv_std;
}

/* Every result is slope * (x - mean) + gain * dy + bias. Folding the mean into the bias would save
 * a subtraction, and lose all accuracy where the mean is large. */
typedef struct formula {
  acc_t mean, slope, gain, bias;
} formula;

static inline formula forward_formula(acc_t mean, acc_t inv_std, acc_t scale, acc_t bias) {
  return (formula){.mean = mean, .slope = scale * inv_std, .bias = bias};
}

/* dscale and dbias come divided by n. With frozen statistics x must read as zero. */
static inline formula backward_formula(const batchnorm_args *args, acc_t mean, acc_t inv_std,
                                       acc_t scale, acc_t dscale, acc_t dbias) {
  const acc_t gain = scale * inv_std, term = -gain * dscale, slope = term * inv_std;
  /* A slope that underflows would lose its term unseen. That matters only where x is widely spread.
   */
  const bool lost = inv_std < 0x1p-24F && is_below_normal(slope) && !is_below_normal(term);
  return args->frozen ? (formula){.gain = gain}
                      : (formula){mean, lost ? __builtin_nanf("") : slope, gain, -gain * dbias};
}

#endif
