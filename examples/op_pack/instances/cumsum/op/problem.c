/* cumsum x=TENSOR [y=TENSOR] [axis=N]: along the axis, y[i] = x[0] + ... + x[i]. */
#include <string.h>

#include "cumsum/op/form.h"
#include "kiln/op.h"

static cumsum_tensor tensor_of(const kiln_operand *tensor, int64_t axis, const int64_t *strides) {
  cumsum_tensor made = {tensor->type, kiln_alignment_of(tensor), .step = tensor->strides[axis]};
  memcpy(made.strides, strides, sizeof made.strides);
  return made;
}

/* The other axes are merged where they can be, so most problems have one axis of rows. */
static void normalise(kiln_problem *problem, int64_t axis) {
  const kiln_operand *x = &problem->inputs[0], *y = &problem->outputs[0];
  kiln_axes axes = {.rank = x->rank, .tensors = 2};
  memcpy(axes.shape, x->shape, sizeof axes.shape);
  memcpy(axes.strides[0], x->strides, sizeof x->strides);
  memcpy(axes.strides[1], y->strides, sizeof y->strides);
  axes.shape[axis] = 1;
  const kiln_axes rows = kiln_simplify_axes(&axes, 1);

  cumsum_form *form = problem->form;
  *form = (cumsum_form){.length = x->shape[axis],
                        .rows = x->elements > 0 ? x->elements / x->shape[axis] : 0,
                        .rank = rows.rank,
                        .x = tensor_of(x, axis, rows.strides[0]),
                        .y = tensor_of(y, axis, rows.strides[1])};
  memcpy(form->shape, rows.shape, sizeof form->shape);
  /* Each element is read before it is written, and never after. */
  problem->in_place[0] = x->type == y->type && !memcmp(x->strides, y->strides, sizeof x->strides);
}

static kiln_status build(kiln_problem *problem, const kiln_tensor_desc *x_desc,
                         const kiln_tensor_desc *y_desc, int64_t axis) {
  KILN_TRY(kiln_problem_add_input(problem, "x", x_desc));
  const kiln_operand *x = &problem->inputs[0], *y = &problem->outputs[0];
  KILN_CHECK(axis >= -x->rank && axis < x->rank, "axis=%" PRId64 ", but x has %d axes", axis,
             x->rank);
  axis += axis < 0 ? x->rank : 0;
  KILN_TRY(kiln_problem_add_integers(problem, "axis", &axis, 1));

  const kiln_operand inferred = kiln_packed_like(x);
  KILN_TRY(kiln_problem_add_output(problem, "y", y_desc, &inferred));
  KILN_CHECK(kiln_same_shape(x, y), "y has the shape %s, but x has %s", KILN_SHAPE_OF(y),
             KILN_SHAPE_OF(x));
  KILN_CHECK(kiln_type_is_float(x->type) && kiln_type_is_float(y->type),
             "x is %s and y is %s, but cumsum takes floats", kiln_type_name(x->type),
             kiln_type_name(y->type));
  normalise(problem, axis);
  return KILN_OK;
}

static kiln_status parse(kiln_keys *keys, kiln_problem **result) {
  kiln_tensor_desc x = {0}, y = {0};
  int64_t axis = -1;
  KILN_TRY(kiln_take_tensor(keys, "x", false, &x));
  KILN_TRY(kiln_take_tensor(keys, "y", true, &y));
  KILN_TRY(kiln_take_integer(keys, "axis", &axis));
  KILN_TRY(kiln_keys_finish(keys));

  kiln_problem *problem = NULL;
  KILN_TRY(kiln_problem_new("cumsum", NULL, sizeof(cumsum_form), &problem));
  return kiln_problem_finish(problem, build(problem, &x, &y, axis), result);
}

const kiln_op cumsum_op = {.parse = parse};
