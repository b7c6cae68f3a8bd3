#include "check/products.h"

#include <string.h>

#include "check/values.h"

/* docs/amd.md has the sources for these two kinds of matrix core. */
tally tally_on(const char *target, kiln_type factors, bool any_data) {
  const bool halves = factors == KILN_F16 || factors == KILN_BF16;
  const bool rdna3 = halves && strncmp(target, "gfx11", strlen("gfx11")) == 0;
  const bool flushes = (halves && strcmp(target, "gfx90a") == 0) || (rdna3 && factors == KILN_BF16);
  const double least = factors == KILN_F16 ? 0x1p-14 : FLT_MIN;
  return (tally){.any_data = any_data, .least_factor = flushes ? least : 0, .inexact = rdna3};
}

tally tally_for(const trial *on) {
  return tally_on(kiln_device_describe(on->device)->target, on->info->inputs[0]->type,
                  on->from_files);
}

estimate estimate_sum(const tally *of, kiln_type sum_type) {
  const bool exact = !of->fractions && !of->inexact && of->magnitude <= 1 / roundoff(sum_type);
  if (!isfinite(of->magnitude) || exact)
    return known(of->sum);
  const double terms = (double)of->terms;
  /* With f64 data the reference's own roundings are as large as the kernel's. */
  const double sums = sum_type == KILN_F64 ? 2 : 1;
  const double range = of->any_data ? 2 * of->magnitude : (of->most - of->least) / 2;
  const double error = terms * (range + least_normal(sum_type)) + (sqrt(terms) + 2) * of->magnitude;
  const bool may_overflow = isinf(rounded(known(of->magnitude), 0, sum_type).error);
  /* Cores that flush subnormal numbers do so to products and sums too. */
  const double flushed = of->flushed + (of->least_factor > 0 || of->inexact) * 2 * terms * FLT_MIN;
  return (estimate){of->sum, may_overflow ? INFINITY : sums * roundoff(sum_type) * error + flushed};
}

estimate after_step(estimate of, kiln_type compute) {
  const bool holds = compute == KILN_F32 ? (float)of.value == of.value
                                         : of.value == rint(of.value) && fabs(of.value) <= 0x1p53;
  if (of.error == 0 && (holds || !isfinite(of.value)))
    return of;
  return rounded(of, 2, compute == KILN_F32 ? KILN_F32 : KILN_F64);
}

kiln_range allowed(estimate of) {
  return of.error == 0 ? exactly(of.value) : range_of(of);
}

double broadcast_value(const trial *on, int input, int rank, const int64_t *coord) {
  const kiln_operand *tensor = on->info->inputs[input];
  int64_t offset = 0;
  for (int i = 0; i < tensor->rank; i++)
    offset += tensor->shape[i] > 1 ? coord[rank - tensor->rank + i] * tensor->strides[i] : 0;
  return input_value(on, input, offset);
}

kiln_range after_epilogue(const trial *on, estimate value, int first, int end,
                          const int64_t *coord) {
  kiln_range inputs[KILN_MAX_INPUTS] = {allowed(value)}, result;
  for (int i = first; i < end; i++)
    inputs[1 + i - first] = exactly(broadcast_value(on, i, on->info->outputs[0]->rank, coord));
  kiln_problem_evaluate(on->problem, inputs, &result);
  return result;
}

void make_long_sums_exact(trial *on, const trial_data *data, int64_t terms) {
  enum { MOST_FRACTIONS = 1 << 15 };
  if (on->from_files || data->kind != DATA_RANDOM || terms <= MOST_FRACTIONS)
    return;
  for (int input = 0; input < 2; input++) {
    const kiln_operand *tensor = on->info->inputs[input];
    void *first = first_element(on->inputs[input], on->inputs[input]->before);
#pragma omp parallel for
    for (int64_t i = 0; i < tensor->span; i++) {
      /* The sentinels in gaps stay. */
      const double value = read_value(tensor->type, first, i);
      if (fabs(value) <= 2)
        write_value(tensor->type, first, i, trunc(value));
    }
  }
}
