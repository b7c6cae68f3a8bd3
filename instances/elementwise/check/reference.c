#include "kiln/check.h"
#include "kiln/check/values.h"

/* For each axis of the broadcast inputs, the output's axis that it became. */
typedef struct sources {
  int rank;
  int axis[KILN_MAX_RANK];
} sources;

static void *prepare(const kiln_case *on) {
  sources *from = kiln_allocate(1, sizeof *from);
  for (int i = 0; i < on->info->input_count; i++)
    from->rank = on->info->inputs[i]->rank > from->rank ? on->info->inputs[i]->rank : from->rank;
  int64_t perm[KILN_MAX_RANK] = {0, 1, 2, 3, 4, 5, 6, 7};
  kiln_option_integers(on, "perm", perm);
  for (int i = 0; i < from->rank; i++)
    from->axis[perm[i]] = on->info->outputs[0]->rank - from->rank + i;
  return from;
}

static int64_t offset_in(const kiln_operand *input, const sources *from, const int64_t *coord) {
  int64_t offset = 0;
  for (int axis = 0; axis < input->rank; axis++)
    if (input->shape[axis] > 1)
      offset += coord[from->axis[from->rank - input->rank + axis]] * input->strides[axis];
  return offset;
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  kiln_range inputs[KILN_MAX_INPUTS], outputs[KILN_MAX_OUTPUTS];
  for (int i = 0; i < on->info->input_count; i++)
    inputs[i] =
        kiln_exactly(kiln_input_value(on, i, offset_in(on->info->inputs[i], prepared, coord)));
  kiln_problem_evaluate(on->problem, inputs, outputs);
  return outputs[output];
}

static bool expect_integer(const kiln_case *on, const void *prepared, int output,
                           const int64_t *coord, int64_t *result) {
  if (on->info->compute != KILN_I64)
    return false;
  int64_t inputs[KILN_MAX_INPUTS], outputs[KILN_MAX_OUTPUTS];
  for (int i = 0; i < on->info->input_count; i++) {
    const kiln_operand *input = on->info->inputs[i];
    inputs[i] = kiln_read_integer(input->type, on->inputs[i], offset_in(input, prepared, coord));
  }
  kiln_problem_evaluate_integers(on->problem, inputs, outputs);
  *result = outputs[output];
  return true;
}

const kiln_reference elementwise_reference = {
    .prepare = prepare, .expect = expect, .expect_integer = expect_integer};
