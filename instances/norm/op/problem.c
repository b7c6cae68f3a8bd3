/* What layer, RMS and group norm mean. See docs/norms.md. */
#include "norm/op/problem.h"

#include <float.h>
#include <string.h>

enum {
  FORWARD = 1 << LAYER_FWD | 1 << RMS_FWD | 1 << GROUP_FWD,
  BACKWARD = FORWARD << 1,
  CENTRED = ~(1 << RMS_FWD | 1 << RMS_BWD),
  UNGROUPED = ~(1 << GROUP_FWD | 1 << GROUP_BWD)
};

#define KEY(name) #name, offsetof(kiln_norm, name)
const norm_key kiln_norm_keys[NORM_KEYS] = {
    {KEY(x), ROWS_X, EACH_ELEMENT, FORWARD | BACKWARD, 0, NULL},
    {KEY(residual), ROWS_SECOND, EACH_ELEMENT, (FORWARD & UNGROUPED), 0, "residual"},
    {KEY(dy), ROWS_SECOND, EACH_ELEMENT, BACKWARD, 0, NULL},
    {KEY(scale), ROWS_SCALE, EACH_COLUMN, FORWARD | BACKWARD, 0, "scale"},
    {KEY(bias), ROWS_BIAS, EACH_COLUMN, (FORWARD & CENTRED), 0, "bias"},
    {KEY(y), ROWS_RESULT, EACH_ELEMENT, 0, FORWARD, NULL},
    {KEY(dx), ROWS_RESULT, EACH_ELEMENT, 0, BACKWARD, NULL},
    {KEY(mean), ROWS_MEAN, EACH_STATISTIC, (BACKWARD & CENTRED), (FORWARD & CENTRED), NULL},
    {KEY(inv_std), ROWS_INV_STD, EACH_STATISTIC, BACKWARD, FORWARD, NULL},
    {KEY(dsum), ROWS_DSUM, EACH_ELEMENT, (BACKWARD & UNGROUPED), 0, "dsum"},
    {KEY(sum), ROWS_SUM, EACH_ELEMENT, 0, (FORWARD & UNGROUPED), "residual"},
    {KEY(dscale), ROWS_DSCALE, EACH_COLUMN, 0, BACKWARD, "scale"},
    {KEY(dbias), ROWS_DBIAS, EACH_COLUMN, 0, (BACKWARD & CENTRED), "scale"}};

static const char *const op_names[] = {"layernorm_fwd", "layernorm_bwd", "rmsnorm_fwd",
                                       "rmsnorm_bwd",   "groupnorm_fwd", "groupnorm_bwd"};

enum { CHANNELS = 1 }; /* a group norm's axis */

static bool is_grouped(norm_op op) {
  return !(UNGROUPED >> op & 1);
}

static const kiln_tensor_desc *field_named(const kiln_norm *desc, const char *name) {
  const norm_key *key = kiln_norm_keys;
  while (strcmp(key->name, name) != 0)
    key++;
  return (const kiln_tensor_desc *)((const char *)desc + key->field);
}

kiln_status kiln_norm_function(const char *name, const kiln_function **function) {
  KILN_TRY(kiln_function_find("fn", name ? name : "copy", function));
  KILN_CHECK(
      (*function)->output_count == 1 && (*function)->input_count <= 1 + KILN_NORM_FN_INPUTS,
      "fn=%s: a norm fuses a function with one output, and at most %d inputs besides its first",
      name, KILN_NORM_FN_INPUTS);
  return KILN_OK;
}

static kiln_status read_shape(rows_builder *b, norm_op op, const kiln_norm *desc) {
  if (!is_grouped(op)) {
    KILN_CHECK(desc->groups == 0, "groups is given, but %s has none", op_names[op]);
    KILN_TRY(kiln_rows_shape(b, "x", &desc->x, desc->reduce, desc->reduce_count));
    return kiln_rows_add_reduce_option(b);
  }
  KILN_CHECK(!desc->reduce, "reduce is given, but a group norm's axes are fixed");
  KILN_TRY(kiln_rows_shape(b, "x", &desc->x, NULL, 0));
  KILN_CHECK(b->rank >= 2, "x has the shape %s, but a group norm takes N x C and any further axes",
             KILN_SHAPE_OF(&b->data));
  KILN_CHECK(desc->groups > 0 && desc->groups <= INT32_MAX,
             "a group norm needs groups, from 1 to 2^31 - 1");
  KILN_CHECK(b->shape[CHANNELS] % desc->groups == 0,
             "groups=%" PRId64 " does not divide the %" PRId64 " channels of x", desc->groups,
             b->shape[CHANNELS]);
  b->reduced = (1U << b->rank) - 4;
  return kiln_problem_add_integers(b->problem, "groups", &desc->groups, 1);
}

static kiln_status add_tensor(rows_builder *b, norm_op op, const kiln_norm *desc,
                              const norm_key *key, bool output) {
  rows_use use = {key->name, key->role, ROWS_ALL_AXES, b->data.type, .output = output};
  const int64_t channels = b->shape[CHANNELS];
  if (key->extent == EACH_COLUMN) {
    const int scale = is_grouped(op) ? ROWS_CHANNEL_SCALE : ROWS_SCALE;
    use.axes = is_grouped(op) ? 1U << CHANNELS : b->reduced;
    use.role = key->role == ROWS_SCALE ? scale : key->role == ROWS_BIAS ? scale + 1 : key->role;
    use.type = output ? b->form->tensor[scale].type : use.type;
  } else if (key->extent == EACH_STATISTIC) {
    use.axes = kiln_rows_kept(b);
    use.type = kiln_rows_statistic_type(b);
    b->shape[CHANNELS] = is_grouped(op) ? desc->groups : channels;
  }
  const kiln_status status = kiln_rows_add(b, use, field_named(desc, key->name));
  b->shape[CHANNELS] = channels;
  return status;
}

static kiln_status add_tensors(rows_builder *b, norm_op op, const kiln_norm *desc, bool outputs) {
  for (const norm_key *key = kiln_norm_keys; key < kiln_norm_keys + NORM_KEYS; key++) {
    const kiln_tensor_desc *field = field_named(desc, key->name);
    if (!((key->input_of | key->output_of) >> op & 1))
      KILN_TRY(kiln_rows_refuse(b, key->name, field));
    else if (key->needs && !kiln_is_described(field_named(desc, key->needs)))
      KILN_CHECK(!kiln_is_described(field), "%s is given, but exists only with %s", key->name,
                 key->needs);
    else if ((outputs ? key->output_of : key->input_of) >> op & 1)
      KILN_TRY(add_tensor(b, op, desc, key, outputs));
  }
  return KILN_OK;
}

static kiln_status add_function(rows_builder *b, const kiln_norm *desc) {
  kiln_problem *problem = b->problem;
  const kiln_function *function = problem->function;
  for (int i = 0; i < KILN_NORM_FN_INPUTS; i++) {
    if (i + 1 >= function->input_count) {
      KILN_CHECK(!kiln_is_described(&desc->fn_inputs[i]),
                 "fn_inputs[%d] is set, but %s has no such input", i, function->name);
      continue;
    }
    const rows_use use = {kiln_problem_prefixed(problem, "fn", function->inputs[i + 1]),
                          ROWS_FUSED + i,
                          ROWS_ALL_AXES,
                          b->data.type,
                          .broadcasts = true,
                          .any_type = true};
    KILN_TRY(kiln_rows_add(b, use, &desc->fn_inputs[i]));
  }
  for (int i = 0; i < function->scalar_count; i++)
    KILN_TRY(kiln_problem_add_scalar(problem,
                                     kiln_problem_prefixed(problem, "fn", function->scalars[i]),
                                     desc->scalars ? desc->scalars[1 + i] : 1));
  return strcmp(function->name, "copy") == 0
             ? KILN_OK
             : kiln_problem_add_option(problem, "fn", function->name);
}

/* The channels' axis becomes the groups', and a new last axis counts a group's members. With no
 * channels, a group is one empty row. */
static void split_channels(rows_builder *b, int64_t groups) {
  rows_form *form = b->form;
  const int member = b->rank++;
  const int64_t members = b->shape[CHANNELS] / groups;
  form->channels = b->shape[CHANNELS] > 0 ? b->shape[CHANNELS] : groups;
  form->members = members > 0 ? members : 1;
  b->shape[CHANNELS] = groups;
  b->shape[member] = members;
  b->reduced |= members > 0 ? 0 : 1U << member;
  for (int role = ROWS_CHANNEL_SCALE; role < form->roles; role++) {
    b->strides[role][member] = b->strides[role][CHANNELS];
    b->strides[role][CHANNELS] *= members;
    if (members == 0 && role < ROWS_RESULT)
      form->tensor[role] = (rows_tensor){0};
  }
  int64_t *numbers = b->strides[ROWS_PLACE];
  numbers[0] = form->channels;
  numbers[CHANNELS] = form->members;
  numbers[member] = 1;
}

static kiln_status build(rows_builder *b, norm_op op, const kiln_norm *desc) {
  static const rows_reduction reductions[] = {ROWS_MOMENTS, ROWS_ADD_TWO, ROWS_ADD,
                                              ROWS_ADD,     ROWS_MOMENTS, ROWS_ADD_TWO};
  KILN_CHECK(FORWARD >> op & 1 || !desc->fn, "fn is given, but %s fuses no function", op_names[op]);
  KILN_TRY(read_shape(b, op, desc));
  KILN_TRY(kiln_problem_add_bounded(b->problem, "eps",
                                    desc->scalars ? desc->scalars[0] : NORM_USUAL_EPS, 0, DBL_MAX));
  b->form->own_scalars = 1;
  KILN_TRY(add_tensors(b, op, desc, false));
  KILN_TRY(add_function(b, desc));
  KILN_TRY(add_tensors(b, op, desc, true));
  KILN_TRY(kiln_problem_refuse_wide_integers(b->problem));
  if (is_grouped(op))
    split_channels(b, desc->groups);
  kiln_rows_normalise(b, reductions[op]);
  /* Kernels count a group norm's columns by themselves, even where there are no rows. */
  for (int role = ROWS_DSCALE; is_grouped(op) && role <= ROWS_DBIAS; role++)
    b->form->tensor[role].strides[0] = b->strides[role][b->rank - 1];
  return KILN_OK;
}

kiln_status kiln_norm_create(norm_op op, const kiln_norm *desc, kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(desc);
  KILN_CHECK_RESERVED(desc, "kiln_norm");
  const kiln_function *function = NULL;
  KILN_TRY(kiln_norm_function(desc->fn, &function));
  rows_builder b;
  KILN_TRY(kiln_rows_new(op_names[op], function, &b));
  return kiln_problem_finish(b.problem, build(&b, op, desc), problem);
}

kiln_status kiln_problem_layernorm_fwd(const kiln_norm *desc, kiln_problem **problem) {
  return kiln_norm_create(LAYER_FWD, desc, problem);
}

kiln_status kiln_problem_layernorm_bwd(const kiln_norm *desc, kiln_problem **problem) {
  return kiln_norm_create(LAYER_BWD, desc, problem);
}

kiln_status kiln_problem_rmsnorm_fwd(const kiln_norm *desc, kiln_problem **problem) {
  return kiln_norm_create(RMS_FWD, desc, problem);
}

kiln_status kiln_problem_rmsnorm_bwd(const kiln_norm *desc, kiln_problem **problem) {
  return kiln_norm_create(RMS_BWD, desc, problem);
}

kiln_status kiln_problem_groupnorm_fwd(const kiln_norm *desc, kiln_problem **problem) {
  return kiln_norm_create(GROUP_FWD, desc, problem);
}

kiln_status kiln_problem_groupnorm_bwd(const kiln_norm *desc, kiln_problem **problem) {
  return kiln_norm_create(GROUP_BWD, desc, problem);
}
