/* What softmax_fwd and softmax_bwd mean. See docs/softmax.md. */
#include "rows/op/problem.h"

static kiln_status add_forward(rows_builder *b, const kiln_softmax *desc) {
  const kiln_type type = b->data.type;
  KILN_TRY(kiln_rows_refuse(b, "dy", &desc->dy));
  KILN_TRY(kiln_rows_refuse(b, "dx", &desc->dx));
  KILN_TRY(kiln_rows_add(b, (rows_use){"x", ROWS_X, ROWS_ALL_AXES, .type = type}, &desc->x));
  if (kiln_is_described(&desc->mask)) {
    KILN_TRY(kiln_rows_add(
        b,
        (rows_use){"mask", ROWS_SECOND, ROWS_ALL_AXES, type, .broadcasts = true, .any_type = true},
        &desc->mask));
    const kiln_type mask = b->form->tensor[ROWS_SECOND].type;
    KILN_CHECK(kiln_type_is_float(mask) || mask == KILN_BOOL,
               "mask is %s, but should be a float or bool", kiln_type_name(mask));
  }
  return kiln_rows_add(b, (rows_use){"y", ROWS_RESULT, ROWS_ALL_AXES, type, .output = true},
                       &desc->y);
}

static kiln_status add_backward(rows_builder *b, const kiln_softmax *desc) {
  const kiln_type type = b->data.type;
  KILN_TRY(kiln_rows_refuse(b, "x", &desc->x));
  KILN_TRY(kiln_rows_refuse(b, "mask", &desc->mask));
  KILN_TRY(kiln_rows_add(b, (rows_use){"y", ROWS_X, ROWS_ALL_AXES, .type = type}, &desc->y));
  KILN_TRY(kiln_rows_add(b, (rows_use){"dy", ROWS_SECOND, ROWS_ALL_AXES, .type = type}, &desc->dy));
  return kiln_rows_add(b, (rows_use){"dx", ROWS_RESULT, ROWS_ALL_AXES, type, .output = true},
                       &desc->dx);
}

static kiln_status build(rows_builder *b, bool backward, const kiln_softmax *desc) {
  KILN_TRY(kiln_rows_shape(b, backward ? "y" : "x", backward ? &desc->y : &desc->x, desc->reduce,
                           desc->reduce_count));
  KILN_TRY(backward ? add_backward(b, desc) : add_forward(b, desc));
  KILN_TRY(kiln_rows_add_reduce_option(b));
  KILN_TRY(kiln_problem_add_option(b->problem, "log", desc->log ? "yes" : "no"));
  KILN_TRY(kiln_problem_add_scalar(b->problem, "scale", desc->scalars ? desc->scalars[0] : 1));
  b->form->own_scalars = 1;
  b->form->option = desc->log;
  kiln_rows_normalise(b, backward ? ROWS_ADD : ROWS_LOGSUMEXP);
  return KILN_OK;
}

static kiln_status create(bool backward, const kiln_softmax *desc, kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(desc);
  KILN_CHECK_RESERVED(desc, "kiln_softmax");
  rows_builder b;
  KILN_TRY(kiln_rows_new(backward ? "softmax_bwd" : "softmax_fwd", NULL, &b));
  return kiln_problem_finish(b.problem, build(&b, backward, desc), problem);
}

kiln_status kiln_problem_softmax_fwd(const kiln_softmax *desc, kiln_problem **problem) {
  return create(false, desc, problem);
}

kiln_status kiln_problem_softmax_bwd(const kiln_softmax *desc, kiln_problem **problem) {
  return create(true, desc, problem);
}

static kiln_status parse(bool backward, kiln_keys *keys, kiln_problem **problem) {
  double scale = 1;
  int32_t axes[KILN_MAX_RANK];
  kiln_softmax desc = {.scalars = &scale};
  KILN_TRY(kiln_take_tensor(keys, backward ? "y" : "x", false, backward ? &desc.y : &desc.x));
  KILN_TRY(
      kiln_take_tensor(keys, backward ? "dy" : "mask", true, backward ? &desc.dy : &desc.mask));
  KILN_TRY(kiln_take_tensor(keys, backward ? "dx" : "y", true, backward ? &desc.dx : &desc.y));
  KILN_TRY(kiln_rows_take_reduce(keys, axes, &desc.reduce, &desc.reduce_count));
  KILN_TRY(kiln_take_number(keys, "scale", &scale));
  KILN_TRY(kiln_take_switch(keys, "log", &desc.log));
  KILN_TRY(kiln_keys_finish(keys));
  return create(backward, &desc, problem);
}

static kiln_status parse_fwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(false, keys, problem);
}

static kiln_status parse_bwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(true, keys, problem);
}

/* As a float, a bool mask would mean something else. */
static kiln_split split(const kiln_problem *problem) {
  const rows_form *form = problem->form;
  const uint16_t second =
      form->tensor[ROWS_SECOND].type == KILN_BOOL ? 0 : kiln_rows_input_bit(problem, ROWS_SECOND);
  const bool is_mask = form->reduction == ROWS_LOGSUMEXP;
  return (kiln_split){.operands = kiln_rows_input_bit(problem, ROWS_X) | (is_mask ? 0 : second),
                      .parameters = is_mask ? second : 0};
}

const kiln_op softmax_fwd_op = {.parse = parse_fwd, .split = split};
const kiln_op softmax_bwd_op = {.parse = parse_bwd, .split = split};
