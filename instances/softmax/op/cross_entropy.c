/* What cross_entropy_fwd and cross_entropy_bwd mean. See docs/softmax.md. */
#include "kiln/check/random.h"
#include "kiln/layout/bytes.h"
#include "rows/op/problem.h"

enum { USUAL_IGNORE = -100, TARGET = 1 };

static kiln_status add_tensors(rows_builder *b, bool backward, const kiln_cross_entropy *desc) {
  const unsigned rows = kiln_rows_kept(b);
  KILN_TRY(
      kiln_rows_add(b, (rows_use){"x", ROWS_X, ROWS_ALL_AXES, .type = b->data.type}, &desc->x));
  KILN_TRY(kiln_rows_add(b, (rows_use){"target", ROWS_TARGET, rows, KILN_I64, .any_type = true},
                         &desc->target));
  const kiln_type target = b->form->tensor[ROWS_TARGET].type,
                  statistic = kiln_rows_statistic_type(b);
  KILN_CHECK(kiln_type_is_integer(target), "target is %s, but should be integers",
             kiln_type_name(target));
  if (!backward) {
    KILN_TRY(kiln_rows_refuse(b, "dloss", &desc->dloss));
    KILN_TRY(kiln_rows_refuse(b, "dx", &desc->dx));
    KILN_TRY(kiln_rows_add(b, (rows_use){"loss", ROWS_LOSS, rows, statistic, .output = true},
                           &desc->loss));
    return kiln_rows_add(b, (rows_use){"lse", ROWS_LSE, rows, statistic, .output = true},
                         &desc->lse);
  }
  KILN_TRY(kiln_rows_refuse(b, "loss", &desc->loss));
  KILN_TRY(kiln_rows_add(b, (rows_use){"lse", ROWS_LSE, rows, .type = statistic}, &desc->lse));
  KILN_TRY(kiln_rows_add(b, (rows_use){"dloss", ROWS_LOSS, rows, .type = statistic}, &desc->dloss));
  return kiln_rows_add(
      b, (rows_use){"dx", ROWS_RESULT, ROWS_ALL_AXES, b->data.type, .output = true}, &desc->dx);
}

static kiln_status build(rows_builder *b, bool backward, const kiln_cross_entropy *desc) {
  KILN_CHECK(desc->x.type == KILN_NO_TYPE || desc->x.rank > 0,
             "x is a scalar, but should be rows x classes");
  const int32_t classes = desc->x.rank > 1;
  KILN_TRY(kiln_rows_shape(b, "x", &desc->x, &classes, 1));
  KILN_TRY(add_tensors(b, backward, desc));
  b->form->option = desc->ignore ? *desc->ignore : USUAL_IGNORE;
  KILN_CHECK(b->form->option > INT64_MIN, "ignore must be above -2^63");
  KILN_TRY(kiln_problem_add_integers(b->problem, "ignore", &b->form->option, 1));
  KILN_TRY(kiln_problem_add_bounded(b->problem, "smoothing", desc->scalars ? desc->scalars[0] : 0,
                                    0, 1));
  b->form->own_scalars = 1;
  /* The targets' width does not count. */
  b->problem->info.compute = KILN_F32;
  for (int role = 0; role < b->form->roles; role++)
    if (b->form->tensor[role].type == KILN_F64)
      b->problem->info.compute = KILN_F64;
  kiln_rows_count_places(b);
  kiln_rows_normalise(b, backward ? ROWS_NONE : ROWS_LOGSUMEXP_ADD);
  return KILN_OK;
}

static kiln_status create(bool backward, const kiln_cross_entropy *desc, kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(desc);
  KILN_CHECK_RESERVED(desc, "kiln_cross_entropy");
  rows_builder b;
  KILN_TRY(kiln_rows_new(backward ? "cross_entropy_bwd" : "cross_entropy_fwd", NULL, &b));
  return kiln_problem_finish(b.problem, build(&b, backward, desc), problem);
}

kiln_status kiln_problem_cross_entropy_fwd(const kiln_cross_entropy *desc, kiln_problem **problem) {
  return create(false, desc, problem);
}

kiln_status kiln_problem_cross_entropy_bwd(const kiln_cross_entropy *desc, kiln_problem **problem) {
  return create(true, desc, problem);
}

static kiln_status parse(bool backward, kiln_keys *keys, kiln_problem **problem) {
  double smoothing = 0;
  int64_t ignore = USUAL_IGNORE;
  kiln_cross_entropy desc = {.ignore = &ignore, .scalars = &smoothing};
  KILN_TRY(kiln_take_tensor(keys, "x", false, &desc.x));
  KILN_TRY(kiln_take_tensor(keys, "target", true, &desc.target));
  KILN_TRY(kiln_take_tensor(keys, "lse", true, &desc.lse));
  KILN_TRY(kiln_take_tensor(keys, backward ? "dloss" : "loss", true,
                            backward ? &desc.dloss : &desc.loss));
  if (backward)
    KILN_TRY(kiln_take_tensor(keys, "dx", true, &desc.dx));
  KILN_TRY(kiln_take_integer(keys, "ignore", &ignore));
  KILN_TRY(kiln_take_number(keys, "smoothing", &smoothing));
  KILN_TRY(kiln_keys_finish(keys));
  return create(backward, &desc, problem);
}

static kiln_status parse_fwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(false, keys, problem);
}

static kiln_status parse_bwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(true, keys, problem);
}

/* Any class that the type holds, and for one row in sixteen the target that is ignored. */
static bool sample(const kiln_problem *problem, int input, uint64_t seed, void *first) {
  const rows_form *form = problem->form;
  const kiln_operand *target = &problem->inputs[TARGET];
  const int64_t highest = kiln_type_highest(target->type),
                last = form->length - 1 < highest ? form->length - 1 : highest;
  const bool can_ignore = form->option >= kiln_type_lowest(target->type) && form->option <= highest;
  for (int64_t i = 0; input == TARGET && first && i < target->elements; i++) {
    const int64_t at = kiln_element_offset(target, i);
    const uint64_t bits = kiln_mix(seed, (uint64_t)at);
    const bool ignored = last < 0 || (can_ignore && bits % 16 == 0);
    kiln_store_bits(first, kiln_type_size(target->type), at,
                    ignored ? (uint64_t)form->option : (bits >> 4) % (uint64_t)(last + 1));
  }
  return input == TARGET;
}

static kiln_split split(const kiln_problem *problem) {
  return (kiln_split){.operands = kiln_rows_input_bit(problem, ROWS_X),
                      .result = rows_has(problem->form, ROWS_RESULT) ? 0 : -1};
}

const kiln_op cross_entropy_fwd_op = {.parse = parse_fwd, .sample = sample, .split = split};
const kiln_op cross_entropy_bwd_op = {.parse = parse_bwd, .sample = sample, .split = split};
