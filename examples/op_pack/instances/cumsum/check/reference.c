/* The cumulative sum in float64, straight from its definition. */
#include "kiln/check/estimate.h"

static int axis_of(const kiln_case *on) {
  int64_t axis[KILN_MAX_RANK];
  kiln_option_integers(on, "axis", axis);
  return (int)axis[0];
}

static int64_t length_of(const kiln_case *on) {
  return on->info->inputs[0]->shape[axis_of(on)];
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  (void)prepared, (void)output;
  const kiln_operand *x = on->info->inputs[0];
  const int axis = axis_of(on);
  int64_t row = 0;
  for (int i = 0; i < x->rank; i++)
    row += i == axis ? 0 : coord[i] * x->strides[i];
  double sum = 0, magnitude = 0;
  for (int64_t i = 0; i <= coord[axis]; i++) {
    const double term = kiln_input_value(on, 0, row + i * x->strides[axis]);
    sum += term;
    magnitude += fabs(term);
  }
  /* A kernel may add in any order. Each addition rounds, and their errors partly cancel. */
  const double roundings = 16 + sqrt((double)coord[axis]);
  const double error = kiln_rounded(kiln_known(magnitude), roundings, on->info->compute).error;
  return kiln_range_of((kiln_bounded){sum, error});
}

const kiln_reference cumsum_reference = {.expect = expect, .terms = length_of, .reduces = true};
