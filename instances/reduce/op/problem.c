/* What reduce means. See docs/reduce.md. */
#include <float.h>
#include <string.h>

#include "rows/op/problem.h"

/* In the order of kiln_reduce_kind. */
static const char *const kind_names[] = {"sum",    "mean",   "prod",  "max", "min",
                                         "absmax", "norm1",  "norm2", "var", "logsumexp",
                                         "argmax", "argmin", NULL};

/* ROWS_NONE for integers: the kind takes them as f64. */
static const struct {
  rows_reduction floats, integers;
} reductions[] = {[KILN_REDUCE_SUM] = {ROWS_ADD, ROWS_ADD_INTEGERS},
                  [KILN_REDUCE_MEAN] = {ROWS_ADD, ROWS_NONE},
                  [KILN_REDUCE_PROD] = {ROWS_MULTIPLY, ROWS_MULTIPLY_INTEGERS},
                  [KILN_REDUCE_MAX] = {ROWS_MAX, ROWS_MAX_INTEGERS},
                  [KILN_REDUCE_MIN] = {ROWS_MAX, ROWS_MAX_INTEGERS},
                  [KILN_REDUCE_ABSMAX] = {ROWS_MAX, ROWS_MAX_INTEGERS},
                  [KILN_REDUCE_NORM1] = {ROWS_ADD, ROWS_ADD_INTEGERS},
                  [KILN_REDUCE_NORM2] = {ROWS_ADD, ROWS_NONE},
                  [KILN_REDUCE_VAR] = {ROWS_MOMENTS, ROWS_NONE},
                  [KILN_REDUCE_LOGSUMEXP] = {ROWS_LOGSUMEXP, ROWS_NONE},
                  [KILN_REDUCE_ARGMAX] = {ROWS_ARGMAX, ROWS_ARGMAX_INTEGERS},
                  [KILN_REDUCE_ARGMIN] = {ROWS_ARGMAX, ROWS_ARGMAX_INTEGERS}};

/* The function's names are the keys, but for an input named as the output is. */
static const char *key_for(const char *name) {
  return strcmp(name, "y") == 0 ? "fn.y" : name;
}

static kiln_status find_function(const char *name, const kiln_function **function) {
  KILN_TRY(kiln_function_find("fn", name ? name : "copy", function));
  const kiln_function *found = *function;
  KILN_CHECK(found->output_count == 1, "fn=%s: reduce takes a function with one output", name);
  for (int i = 0; i < found->input_count + found->scalar_count; i++) {
    const char *own =
        i < found->input_count ? key_for(found->inputs[i]) : found->scalars[i - found->input_count];
    for (const char *const *key =
             (const char *const[]){"y", "fn", "kind", "reduce", "correction", NULL};
         *key; key++)
      KILN_CHECK(strcmp(own, *key) != 0, "fn=%s: its name \"%s\" is one of reduce's own keys", name,
                 own);
  }
  return KILN_OK;
}

/* The shape that the inputs broadcast to, in the memory order of the first that has all of it. */
static kiln_status read_shape(rows_builder *b, const kiln_reduce *desc) {
  const kiln_function *function = b->problem->function;
  int64_t sizes[KILN_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1}; /* they end at the array's end */
  int rank = 0;
  for (int i = 0; i < function->input_count; i++) {
    const char *name = key_for(function->inputs[i]);
    kiln_operand input = {0};
    KILN_CHECK(desc->inputs[i].type != KILN_NO_TYPE || (i > 0 && desc->inputs[i].same_as),
               "the input %s is missing", name);
    if (!desc->inputs[i].same_as)
      KILN_TRY(kiln_operand_from(name, &desc->inputs[i], &input));
    rank = input.rank > rank ? input.rank : rank;
    for (int axis = 0; axis < input.rank; axis++) {
      int64_t *size = &sizes[KILN_MAX_RANK - input.rank + axis];
      *size = *size == 1 ? input.shape[axis] : *size;
    }
  }
  const kiln_tensor_desc whole = {desc->inputs[0].type, rank,
                                  .shape = sizes + KILN_MAX_RANK - rank};
  return kiln_rows_shape(
      b, function->input_count > 1 ? "the function's result" : key_for(function->inputs[0]), &whole,
      desc->reduce, desc->reduce_count);
}

static kiln_status add_inputs(rows_builder *b, const kiln_reduce *desc) {
  const kiln_function *function = b->problem->function;
  for (int i = 0; i < KILN_MAX_INPUTS; i++) {
    if (i >= function->input_count) {
      KILN_CHECK(!kiln_is_described(&desc->inputs[i]),
                 "inputs[%d] is set, but %s has no such input", i, function->name);
      continue;
    }
    kiln_tensor_desc input = desc->inputs[i];
    input.shape = input.shape ? input.shape : b->shape; /* a scalar is not to be inferred */
    KILN_TRY(
        kiln_rows_add(b,
                      (rows_use){key_for(function->inputs[i]), i ? ROWS_FUSED + i - 1 : ROWS_X,
                                 ROWS_ALL_AXES, b->data.type, .broadcasts = true, .any_type = true},
                      &input));
  }
  return KILN_OK;
}

static kiln_status add_scalars(rows_builder *b, const kiln_reduce *desc) {
  const kiln_function *function = b->problem->function;
  const int own = b->form->own_scalars = desc->kind == KILN_REDUCE_VAR;
  if (own)
    KILN_TRY(kiln_problem_add_bounded(b->problem, "correction",
                                      desc->scalars ? desc->scalars[0] : 0, 0, DBL_MAX));
  for (int i = 0; i < function->scalar_count; i++)
    KILN_TRY(kiln_problem_add_scalar(b->problem, function->scalars[i],
                                     desc->scalars ? desc->scalars[own + i] : 1));
  return KILN_OK;
}

/* The first float input's type. Integers give i64 or f64, as in NumPy, unless one of them is
 * picked. */
static kiln_type usual_result(const rows_builder *b, kiln_reduce_kind kind) {
  const kiln_problem *problem = b->problem;
  if (reductions[kind].floats == ROWS_ARGMAX)
    return KILN_I64;
  for (int i = 0; i < problem->info.input_count; i++)
    if (kiln_type_is_float(problem->inputs[i].type))
      return problem->inputs[i].type;
  if (reductions[kind].integers == ROWS_NONE || kiln_compute_type(problem) != KILN_I64)
    return KILN_F64;
  const bool picks = (kind == KILN_REDUCE_MAX || kind == KILN_REDUCE_MIN) &&
                     strcmp(problem->function->name, "copy") == 0;
  return picks ? problem->inputs[0].type : KILN_I64;
}

static kiln_status add_result(rows_builder *b, const kiln_reduce *desc) {
  kiln_problem *problem = b->problem;
  const kiln_type of_inputs = kiln_compute_type(problem);
  const bool places = reductions[desc->kind].floats == ROWS_ARGMAX;
  KILN_TRY(kiln_rows_add(b,
                         (rows_use){"y", ROWS_TOTAL, kiln_rows_kept(b), usual_result(b, desc->kind),
                                    .output = true, .any_type = true},
                         &desc->y));
  const kiln_type y = problem->outputs[0].type;
  int64_t length = 1;
  for (int axis = 0; axis < b->rank; axis++)
    length *= b->reduced >> axis & 1 ? b->shape[axis] : 1;
  KILN_CHECK(!places || (kiln_type_is_integer(y) && length - 1 <= kiln_type_highest(y)),
             "y is %s, but kind=%s needs integers that count to %" PRId64, kiln_type_name(y),
             kind_names[desc->kind], length - 1);
  KILN_CHECK(length > 0 || problem->outputs[0].elements == 0 ||
                 !(places || reductions[desc->kind].floats == ROWS_MAX),
             "kind=%s has no result, since the reduced axes are empty", kind_names[desc->kind]);
  /* Integers are never taken as f32, and a place's type does not count. */
  problem->info.compute = places || y != KILN_F64 ? of_inputs : KILN_F64;
  if (of_inputs == KILN_I64 &&
      (reductions[desc->kind].integers == ROWS_NONE || kiln_type_is_float(y)))
    problem->info.compute = KILN_F64;
  return KILN_OK;
}

static kiln_status build(rows_builder *b, const kiln_reduce *desc) {
  kiln_problem *problem = b->problem;
  KILN_CHECK((unsigned)desc->kind <= KILN_REDUCE_ARGMIN,
             "kiln_reduce: kind is none of its enum's values");
  KILN_TRY(read_shape(b, desc));
  KILN_TRY(add_inputs(b, desc));
  KILN_TRY(add_scalars(b, desc));
  KILN_TRY(add_result(b, desc));
  if (strcmp(problem->function->name, "copy") != 0)
    KILN_TRY(kiln_problem_add_option(problem, "fn", problem->function->name));
  KILN_TRY(kiln_problem_add_option(problem, "kind", kind_names[desc->kind]));
  KILN_TRY(kiln_rows_add_reduce_option(b));
  b->form->option = desc->kind;
  if (reductions[desc->kind].floats == ROWS_ARGMAX)
    kiln_rows_count_places(b);
  kiln_rows_normalise(b, problem->info.compute == KILN_I64 ? reductions[desc->kind].integers
                                                           : reductions[desc->kind].floats);
  return KILN_OK;
}

kiln_status kiln_problem_reduce(const kiln_reduce *desc, kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(desc);
  KILN_CHECK_RESERVED(desc, "kiln_reduce");
  const kiln_function *function = NULL;
  KILN_TRY(find_function(desc->fn, &function));
  rows_builder b;
  KILN_TRY(kiln_rows_new("reduce", function, &b));
  return kiln_problem_finish(b.problem, build(&b, desc), problem);
}

static kiln_status parse(kiln_keys *keys, kiln_problem **problem) {
  double correction = 0, scalars[1 + KILN_MAX_SCALARS] = {0, 1, 1, 1, 1, 1, 1, 1, 1};
  int32_t axes[KILN_MAX_RANK];
  int kind = KILN_REDUCE_SUM;
  kiln_reduce desc = {0};
  const kiln_function *function = NULL;
  KILN_TRY(kiln_take_text(keys, "fn", &desc.fn));
  KILN_TRY(find_function(desc.fn, &function));
  for (int i = 0; i < function->input_count; i++)
    KILN_TRY(kiln_take_tensor(keys, key_for(function->inputs[i]), false, &desc.inputs[i]));
  for (int i = 0; i < function->scalar_count; i++)
    KILN_TRY(kiln_take_number(keys, function->scalars[i], &scalars[1 + i]));
  KILN_TRY(kiln_take_tensor(keys, "y", true, &desc.y));
  KILN_TRY(kiln_take_choice(keys, "kind", kind_names, &kind));
  KILN_TRY(kiln_rows_take_reduce(keys, axes, &desc.reduce, &desc.reduce_count));
  KILN_TRY(kiln_take_number(keys, "correction", &correction));
  KILN_TRY(kiln_keys_finish(keys));
  desc.kind = (kiln_reduce_kind)kind;
  KILN_CHECK(correction == 0 || desc.kind == KILN_REDUCE_VAR, "correction is only for kind=var");
  scalars[0] = correction;
  desc.scalars = scalars + (desc.kind != KILN_REDUCE_VAR);
  return kiln_problem_reduce(&desc, problem);
}

/* The function can run first only where its first input has the shape of its results. */
static kiln_split split(const kiln_problem *problem) {
  const rows_form *form = problem->form;
  bool whole = problem->inputs[0].elements == form->rows * form->length;
  for (int i = 1; i < problem->info.input_count; i++)
    whole &= problem->inputs[i].rank <= problem->inputs[0].rank;
  return (kiln_split){.operands = whole ? 1 : (uint16_t)((1U << problem->info.input_count) - 1),
                      .result = -1,
                      .function_key = whole ? "fn" : NULL,
                      .plain_input = whole ? "x" : NULL};
}

const kiln_op reduce_op = {.parse = parse, .split = split};
