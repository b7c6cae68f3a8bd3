/* Merges a BatchNorm problem's kept axes into M and its reduced ones into K. */
#include <string.h>

#include "batchnorm/op/problem.h"

static const kiln_operand *operand_of(const kiln_problem *problem,
                                      const kiln_batchnorm_tensor *tensor) {
  return tensor->is_output ? &problem->outputs[tensor->place] : &problem->inputs[tensor->place];
}

/* A tensor's stride along each axis of the shape, or 0 where it has no such axis. Both line up at
 * their last axes, which for a per-channel tensor of lower rank are the kept ones. */
static void spread_strides(const kiln_operand *tensor, bool per_channel, int rank, unsigned reduced,
                           int64_t *strides) {
  const bool skips = per_channel && tensor->rank < rank;
  for (int axis = rank - 1, own = tensor->rank - 1; axis >= 0 && own >= 0; axis--) {
    if (skips && reduced >> axis & 1)
      continue;
    strides[axis] = tensor->shape[own] == 1 ? 0 : tensor->strides[own];
    own--;
  }
}

/* Simplifies the axes whose bits are set, for the roles below `tensors`. */
static kiln_axes simplify(kiln_axes axes, unsigned chosen, int tensors, int key,
                          kiln_batchnorm_axes *result) {
  axes.tensors = tensors;
  result->size = 1;
  for (int axis = 0; axis < axes.rank; axis++) {
    axes.shape[axis] = chosen >> axis & 1 ? axes.shape[axis] : 1;
    result->size *= axes.shape[axis];
  }
  const kiln_axes simple = kiln_simplify_axes(&axes, key);
  result->rank = simple.rank;
  memcpy(result->shape, simple.shape, sizeof result->shape);
  return simple;
}

/* One thread reads an element for the last time and then writes it. */
static void allow_in_place(kiln_problem *problem, const kiln_batchnorm_tensor *output,
                           const kiln_batchnorm_tensor *input) {
  if (output->name && input->name && kiln_type_bits(output->type) == kiln_type_bits(input->type) &&
      !memcmp(output->m_strides, input->m_strides, sizeof input->m_strides) &&
      !memcmp(output->k_strides, input->k_strides, sizeof input->k_strides))
    problem->in_place[output->place] |= 1U << input->place;
}

void kiln_batchnorm_normalise(kiln_problem *problem, const kiln_operand *shape, unsigned reduced) {
  kiln_batchnorm_form *form = problem->form;
  kiln_batchnorm_tensor *tensors = form->tensor, *state = &tensors[KILN_BN_STATE];
  kiln_axes axes = {.rank = shape->rank};
  memcpy(axes.shape, shape->shape, sizeof axes.shape);
  kiln_operand field = state->name ? *operand_of(problem, state) : (kiln_operand){0};
  if (state->name) {
    const int leading = state->is_output ? 1 : 2;
    state->k_strides[0] = field.strides[leading - 1];
    state->k_strides[1] = field.strides[0];
    field.rank -= leading;
    memmove(field.shape, field.shape + leading, (size_t)field.rank * sizeof field.shape[0]);
    memmove(field.strides, field.strides + leading, (size_t)field.rank * sizeof field.strides[0]);
  }
  for (int role = 0; role < KILN_BN_ROLES; role++)
    if (tensors[role].name)
      spread_strides(role == KILN_BN_STATE ? &field : operand_of(problem, &tensors[role]),
                     role >= KILN_BN_SCALE, shape->rank, reduced, axes.strides[role]);

  const kiln_axes kept =
      simplify(axes, ~reduced, KILN_BN_ROLES, form->states ? KILN_BN_STATE : KILN_BN_X, &form->m);
  const kiln_axes summed =
      simplify(axes, form->states ? 0 : reduced, KILN_BN_SCALE, KILN_BN_X, &form->k);
  for (int role = 0; role < KILN_BN_ROLES; role++) {
    memcpy(tensors[role].m_strides, kept.strides[role], sizeof tensors[role].m_strides);
    if (role < KILN_BN_SCALE)
      memcpy(tensors[role].k_strides, summed.strides[role], sizeof tensors[role].k_strides);
  }
  for (int role = 0; role < KILN_BN_SCALE; role++)
    if (role != KILN_BN_RESULT)
      allow_in_place(problem, &tensors[KILN_BN_RESULT], &tensors[role]);
  allow_in_place(problem, &tensors[KILN_BN_NEW_RUNNING_MEAN], &tensors[KILN_BN_RUNNING_MEAN]);
  allow_in_place(problem, &tensors[KILN_BN_NEW_RUNNING_VAR], &tensors[KILN_BN_RUNNING_VAR]);
}
