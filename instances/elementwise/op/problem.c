/* What an elementwise problem means: broadcasting, `perm`, inferred outputs, and its normal form.
 */
#include "kiln/ops/elementwise.h"

#include <string.h>

#include "kiln/op.h"

/* NumPy's rule: shapes line up at their last axis, and a size of 1 stretches. */
static kiln_status broadcast_inputs(const kiln_problem *problem, kiln_axes *axes) {
  *axes = (kiln_axes){.tensors = problem->info.input_count, .shape = {1, 1, 1, 1, 1, 1, 1, 1}};
  for (int t = 0; t < axes->tensors; t++)
    axes->rank = problem->inputs[t].rank > axes->rank ? problem->inputs[t].rank : axes->rank;
  const kiln_operand *source[KILN_MAX_RANK] = {0};
  for (int t = 0; t < axes->tensors; t++) {
    const kiln_operand *input = &problem->inputs[t];
    for (int i = 0, axis = axes->rank - input->rank; i < input->rank; i++, axis++) {
      if (input->shape[i] == 1)
        continue;
      const kiln_operand *other = source[axis];
      KILN_CHECK(!other || axes->shape[axis] == input->shape[i],
                 "the shapes of %s (%s) and %s (%s) do not broadcast: %" PRId64 " against %" PRId64,
                 other->name, KILN_SHAPE_OF(other), input->name, KILN_SHAPE_OF(input),
                 axes->shape[axis], input->shape[i]);
      source[axis] = input;
      axes->shape[axis] = input->shape[i];
      axes->strides[t][axis] = input->strides[i];
    }
  }
  return KILN_OK;
}

/* `count` is -1 where the caller's array has no stated length. */
static kiln_status permute(kiln_problem *problem, const int32_t *perm, int count, kiln_axes *axes) {
  count = count < 0 ? axes->rank : count;
  int64_t order[KILN_MAX_RANK];
  for (int i = 0; i < count; i++)
    order[i] = perm[i];
  KILN_CHECK(count == axes->rank && kiln_is_permutation(order, count),
             "perm=%s must name each of the inputs' %d axes once, counting from 0",
             kiln_show_integers(count, order).text, axes->rank);
  const kiln_axes before = *axes;
  for (int i = 0; i < count; i++) {
    axes->shape[i] = before.shape[order[i]];
    for (int t = 0; t < axes->tensors; t++)
      axes->strides[t][i] = before.strides[t][order[i]];
  }
  if (count > 0)
    KILN_TRY(kiln_problem_add_integers(problem, "perm", order, count));
  return KILN_OK;
}

/* As with NumPy's `out`, the inputs may broadcast further, to an output's larger shape. */
static kiln_status stretch_to(const char *name, int rank, const int64_t *shape, kiln_axes *axes) {
  const kiln_axes before = *axes;
  bool fits = rank >= before.rank;
  for (int axis = 0; fits && axis < rank; axis++) {
    const int old = axis - (rank - before.rank);
    const bool stretched = old < 0 || before.shape[old] == 1;
    fits = stretched || before.shape[old] == shape[axis];
    axes->shape[axis] = shape[axis];
    for (int t = 0; t < axes->tensors; t++)
      axes->strides[t][axis] = stretched ? 0 : before.strides[t][old];
  }
  KILN_CHECK(fits, "%s has the shape %s, but the inputs give %s", name,
             kiln_show_shape(rank, shape).text, kiln_show_shape(before.rank, before.shape).text);
  axes->rank = rank;
  return KILN_OK;
}

static kiln_operand infer_output(const kiln_operand *first, const kiln_axes *axes, bool permuted) {
  kiln_operand output = {.type = first->type, .rank = axes->rank};
  bool follows = !permuted && first->rank == axes->rank;
  for (int i = 0; i < axes->rank; i++) {
    output.shape[i] = axes->shape[i];
    follows &= axes->shape[i] == 1 || axes->strides[0][i] != 0;
  }
  int64_t order[KILN_MAX_RANK];
  kiln_memory_order(first, order);
  kiln_packed_strides(output.rank, output.shape, follows ? order : NULL, output.strides);
  return output;
}

static kiln_status add_outputs(kiln_problem *problem, const kiln_elementwise *desc,
                               kiln_axes *axes) {
  const kiln_function *function = problem->function;
  for (int o = 0; o < function->output_count; o++) {
    const char *name = function->outputs[o];
    const kiln_operand inferred = infer_output(&problem->inputs[0], axes, desc->perm != NULL);
    KILN_TRY(kiln_problem_add_output(problem, name, &desc->outputs[o], &inferred));
    const kiln_operand *output = &problem->outputs[o], *first = &problem->outputs[0];
    KILN_TRY(stretch_to(name, output->rank, output->shape, axes));
    KILN_CHECK(kiln_same_shape(output, first), "the outputs' shapes differ: %s is %s, and %s is %s",
               first->name, KILN_SHAPE_OF(first), name, KILN_SHAPE_OF(output));
    memcpy(axes->strides[axes->tensors++], output->strides, sizeof output->strides);
  }
  return KILN_OK;
}

static void normalise(kiln_problem *problem, const kiln_axes *axes) {
  kiln_elementwise_form *form = problem->form;
  const int inputs = problem->info.input_count;
  const kiln_axes simple = kiln_simplify_axes(axes, inputs);
  *form = (kiln_elementwise_form){.rank = simple.rank,
                                  .elements = problem->outputs[0].elements,
                                  .compute = problem->info.compute,
                                  .inputs = inputs,
                                  .tensors = simple.tensors};
  memcpy(form->shape, simple.shape, sizeof form->shape);
  for (int t = 0; t < form->tensors; t++) {
    const kiln_operand *operand = t < inputs ? &problem->inputs[t] : &problem->outputs[t - inputs];
    kiln_elementwise_tensor *tensor = &form->tensor[t];
    *tensor = (kiln_elementwise_tensor){.name = operand->name,
                                        .type = operand->type,
                                        .alignment = kiln_alignment_of(operand),
                                        .span = operand->span,
                                        .elements = 1};
    memcpy(tensor->strides, simple.strides[t], sizeof tensor->strides);
    for (int i = 0; i < form->rank; i++)
      tensor->elements *= tensor->strides[i] ? form->shape[i] : 1;
    /* In place, each element is read and then written by one thread. */
    for (int i = 0; i < inputs && t >= inputs; i++)
      if (kiln_type_bits(form->tensor[i].type) == kiln_type_bits(tensor->type) &&
          !memcmp(simple.strides[i], simple.strides[t], sizeof tensor->strides))
        problem->in_place[t - inputs] |= 1U << i;
  }
}

static kiln_status build(kiln_problem *problem, const kiln_elementwise *desc, int perm_count) {
  const kiln_function *function = problem->function;
  for (int i = function->input_count; i < KILN_MAX_INPUTS; i++)
    KILN_CHECK(!kiln_is_described(&desc->inputs[i]), "inputs[%d] is set, but %s has only %d", i,
               function->name, function->input_count);
  for (int o = function->output_count; o < KILN_MAX_OUTPUTS; o++)
    KILN_CHECK(!kiln_is_described(&desc->outputs[o]), "outputs[%d] is set, but %s has only %d", o,
               function->name, function->output_count);

  KILN_TRY(kiln_problem_add_option(problem, "fn", function->name));
  for (int i = 0; i < function->scalar_count; i++)
    KILN_TRY(kiln_problem_add_scalar(problem, function->scalars[i],
                                     desc->scalars ? desc->scalars[i] : 1));
  for (int i = 0; i < function->input_count; i++)
    KILN_TRY(kiln_problem_add_input(problem, function->inputs[i], &desc->inputs[i]));
  kiln_axes axes;
  KILN_TRY(broadcast_inputs(problem, &axes));
  if (desc->perm)
    KILN_TRY(permute(problem, desc->perm, perm_count, &axes));
  KILN_TRY(add_outputs(problem, desc, &axes));
  const bool is_cast = function->step_count == 1 && function->output_count == 1;
  KILN_TRY(strcmp(function->name, "copy") == 0
               ? KILN_OK
               : kiln_problem_refuse_nibbles(problem, "only fn=copy takes 4-bit tensors"));
  problem->info.compute =
      is_cast ? kiln_type_compute_cast(problem->inputs[0].type, problem->outputs[0].type)
              : kiln_compute_type(problem);
  normalise(problem, &axes);
  return KILN_OK;
}

static kiln_status create(const kiln_elementwise *desc, int perm_count, kiln_problem **result) {
  const kiln_function *function = NULL;
  KILN_TRY(kiln_function_find("fn", desc->fn, &function));
  kiln_problem *problem = NULL;
  KILN_TRY(kiln_problem_new("elementwise", function, sizeof(kiln_elementwise_form), &problem));
  return kiln_problem_finish(problem, build(problem, desc, perm_count), result);
}

kiln_status kiln_problem_elementwise(const kiln_elementwise *desc, kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(desc);
  KILN_CHECK_RESERVED(desc, "kiln_elementwise");
  return create(desc, -1, problem);
}

static kiln_status parse(kiln_keys *keys, kiln_problem **problem) {
  /* Other ops need "fn." before a function's own keys. Here it is allowed. */
  kiln_keys_allow_prefix(keys, "fn.");
  double scalars[KILN_MAX_SCALARS] = {0};
  kiln_elementwise desc = {.scalars = scalars};
  KILN_TRY(kiln_take_text(keys, "fn", &desc.fn));
  const kiln_function *function = NULL;
  KILN_TRY(kiln_function_find("fn", desc.fn, &function));

  for (int i = 0; i < function->input_count; i++)
    KILN_TRY(kiln_take_tensor(keys, function->inputs[i], false, &desc.inputs[i]));
  for (int o = 0; o < function->output_count; o++)
    KILN_TRY(kiln_take_tensor(keys, function->outputs[o], true, &desc.outputs[o]));
  for (int i = 0; i < function->scalar_count; i++) {
    scalars[i] = 1;
    KILN_TRY(kiln_take_number(keys, function->scalars[i], &scalars[i]));
  }
  int32_t perm[KILN_MAX_RANK];
  int perm_count = -1;
  KILN_TRY(kiln_take_axes(keys, "perm", perm, &perm_count));
  desc.perm = perm_count >= 0 ? perm : NULL;
  KILN_TRY(kiln_keys_finish(keys));
  return create(&desc, perm_count, problem);
}

const kiln_op elementwise_op = {.parse = parse, .takes_narrow_types = true};
