/* What a BatchNorm problem means: which tensors each op and step has, and what is inferred. */
#include "batchnorm/op/problem.h"

#include <float.h>
#include <string.h>

enum {
  FWD = 1 << KILN_BN_FWD,
  BWD = 1 << KILN_BN_BWD,
  INFER = 1 << KILN_BN_INFER,
  MOST_FN_SCALARS = KILN_MAX_SCALARS - 2
};

static const char *const op_names[] = {"batchnorm_fwd", "batchnorm_bwd", "batchnorm_infer"};
const char *const kiln_batchnorm_steps[] = {"all", "stats", "merge", "apply", "sums", "dx", NULL};
const char *const kiln_batchnorm_sources[] = {"auto", "saved", "recompute", "frozen", NULL};

#define KEY(name, role, ops) {#name, offsetof(kiln_batchnorm, name), KILN_BN_##role, ops}
const kiln_batchnorm_key kiln_batchnorm_keys[] = {
    KEY(x, X, FWD | BWD | INFER),
    KEY(dy, DY, BWD),
    KEY(y, RESULT, FWD | INFER),
    KEY(dx, RESULT, BWD),
    KEY(scale, SCALE, FWD | BWD | INFER),
    KEY(bias, BIAS, FWD | INFER),
    KEY(dscale, DSCALE, BWD),
    KEY(dbias, DBIAS, BWD),
    KEY(mean, MEAN, FWD | BWD | INFER),
    KEY(var, VAR, INFER),
    KEY(inv_std, INV_STD, FWD | BWD),
    KEY(running_mean, RUNNING_MEAN, FWD),
    KEY(running_var, RUNNING_VAR, FWD),
    KEY(state, STATE, FWD),
    KEY(count, COUNT, FWD | BWD),
};

/* Each step's tensors, in order. Those after a "?" are an optional pair. */
static const struct signature {
  const char *inputs[8], *outputs[7];
} signatures[][KILN_STEP_DX + 1] = {
    [KILN_BN_FWD] =
        {[KILN_STEP_ALL] = {{"x", "scale", "bias", "?running_mean", "?running_var"},
                            {"y", "?mean", "?inv_std", "?running_mean", "?running_var"}},
         [KILN_STEP_STATS] = {{"x"}, {"state"}},
         [KILN_STEP_MERGE] = {{"state", "?running_mean", "?running_var"},
                              {"mean", "inv_std", "count", "?running_mean", "?running_var"}},
         [KILN_STEP_APPLY] = {{"x", "scale", "bias", "mean", "inv_std"}, {"y"}}},
    [KILN_BN_BWD] = {[KILN_STEP_ALL] = {{"x", "dy", "scale", "?mean", "?inv_std"},
                                        {"dx", "dscale", "dbias"}},
                     [KILN_STEP_SUMS] = {{"x", "dy", "mean", "inv_std"}, {"dscale", "dbias"}},
                     [KILN_STEP_DX] = {{"x", "dy", "scale", "mean", "inv_std", "dscale", "dbias",
                                        "count"},
                                       {"dx"}}},
    [KILN_BN_INFER] = {[KILN_STEP_ALL] = {{"x", "scale", "bias", "mean", "var"}, {"y"}}},
};

typedef struct builder {
  kiln_problem *problem;
  kiln_batchnorm_form *form;
  const kiln_batchnorm *desc;
  kiln_batchnorm_op op;
  kiln_batchnorm_stats source;
  bool has_running, has_stats; /* the optional pairs */
  kiln_operand data, channels; /* what an M x K tensor and a per-channel one are inferred to be */
  unsigned reduced;
} builder;

static const kiln_tensor_desc *field_of(const kiln_batchnorm *desc, const kiln_batchnorm_key *key) {
  return (const kiln_tensor_desc *)((const char *)desc + key->field);
}

kiln_status kiln_batchnorm_function(const char *name, const kiln_function **function) {
  KILN_TRY(kiln_function_find("fn", name ? name : "copy", function));
  const kiln_function *found = *function;
  KILN_CHECK(
      found->output_count == 1 && found->input_count <= 1 + KILN_BATCHNORM_FN_INPUTS &&
          found->scalar_count <= MOST_FN_SCALARS,
      "fn=%s has %d outputs, %d inputs and %d scalars, but BatchNorm fuses one output of at most %d inputs and %d scalars",
      found->name, found->output_count, found->input_count, found->scalar_count,
      1 + KILN_BATCHNORM_FN_INPUTS, MOST_FN_SCALARS);
  return KILN_OK;
}

int kiln_batchnorm_default_scalars(kiln_batchnorm_op op, double scalars[KILN_MAX_SCALARS]) {
  for (int i = 0; i < KILN_MAX_SCALARS; i++)
    scalars[i] = i == 0 ? 1e-5 : i == 1 && op == KILN_BN_FWD ? 0.1 : 1;
  return op == KILN_BN_FWD ? 2 : 1;
}

static kiln_status check_pair(const char *first, const kiln_tensor_desc *a, const char *second,
                              const kiln_tensor_desc *b) {
  KILN_CHECK(kiln_is_described(a) == kiln_is_described(b),
             "%s is given without %s: give both or neither", kiln_is_described(a) ? first : second,
             kiln_is_described(a) ? second : first);
  return KILN_OK;
}

static kiln_status choose_variant(builder *b) {
  const kiln_batchnorm *desc = b->desc;
  const char *op = op_names[b->op];
  KILN_CHECK((unsigned)desc->step <= KILN_STEP_DX && (unsigned)desc->stats <= KILN_STATS_FROZEN,
             "kiln_batchnorm: step or stats is none of its enum's values");
  const char *step = kiln_batchnorm_steps[desc->step];
  KILN_CHECK(signatures[b->op][desc->step].inputs[0], "%s has no step=%s", op, step);
  const bool whole_backward = b->op == KILN_BN_BWD && desc->step == KILN_STEP_ALL;
  KILN_CHECK(whole_backward || desc->stats == KILN_STATS_AUTO ||
                 (b->op == KILN_BN_BWD && desc->stats == KILN_STATS_SAVED),
             "stats=%s is only for the whole of batchnorm_bwd",
             kiln_batchnorm_sources[desc->stats]);
  KILN_CHECK(!desc->discard_stats || (b->op == KILN_BN_FWD && desc->step == KILN_STEP_ALL),
             "save=no is only for the whole of batchnorm_fwd");
  KILN_CHECK(strcmp(b->problem->function->name, "copy") == 0 ||
                 (desc->step != KILN_STEP_STATS && desc->step != KILN_STEP_MERGE),
             "step=%s has no y to fuse fn=%s on", step, desc->fn);
  KILN_TRY(check_pair("running_mean", &desc->running_mean, "running_var", &desc->running_var));
  if (whole_backward)
    KILN_TRY(check_pair("mean", &desc->mean, "inv_std", &desc->inv_std));

  b->source = desc->stats != KILN_STATS_AUTO                      ? desc->stats
              : whole_backward && !kiln_is_described(&desc->mean) ? KILN_STATS_RECOMPUTE
                                                                  : KILN_STATS_SAVED;
  b->has_running = kiln_is_described(&desc->running_mean);
  b->has_stats = !desc->discard_stats && b->source != KILN_STATS_RECOMPUTE;
  *b->form =
      (kiln_batchnorm_form){.measures = b->source == KILN_STATS_RECOMPUTE ||
                                        (b->op == KILN_BN_FWD && desc->step <= KILN_STEP_STATS),
                            .sums = b->op == KILN_BN_BWD && desc->step != KILN_STEP_DX,
                            .frozen = b->source == KILN_STATS_FROZEN,
                            .biased_running_var = desc->biased_running_var};
  return KILN_OK;
}

static kiln_status read_reduced(builder *b) {
  const kiln_batchnorm *desc = b->desc;
  const int rank = b->data.rank;
  KILN_CHECK(desc->reduce || desc->reduce_count == 0,
             "kiln_batchnorm: reduce_count is set, but reduce is NULL");
  KILN_CHECK(desc->reduce_count >= 0 && desc->reduce_count <= rank,
             "reduce names %d axes, but x has %d", desc->reduce_count, rank);
  b->reduced = desc->reduce ? 0 : ((1U << rank) - 1) & ~2U;
  for (int i = 0; i < desc->reduce_count; i++) {
    const int axis = desc->reduce[i];
    KILN_CHECK(axis >= 0 && axis < rank, "reduce names axis %d, but x has %d axes, counting from 0",
               axis, rank);
    KILN_CHECK(!(b->reduced >> axis & 1), "reduce names axis %d twice", axis);
    b->reduced |= 1U << axis;
  }
  return KILN_OK;
}

/* A merge has no x. Its states stand in, with their first two axes as the reduced ones. */
static kiln_status read_shape(builder *b) {
  const bool merge = b->desc->step == KILN_STEP_MERGE;
  const kiln_tensor_desc *first = merge ? &b->desc->state : &b->desc->x;
  const char *name = merge ? "state" : "x";
  KILN_CHECK(first->type != KILN_NO_TYPE, "the input %s is missing", name);
  KILN_TRY(kiln_operand_from(name, first, &b->data));
  if (merge) {
    KILN_CHECK(
        b->data.rank >= 2 && b->data.shape[0] >= 1 && b->data.shape[1] == 3,
        "state has the shape %s, but a merge takes states x 3 x channels, with at least one state",
        kiln_show_shape(b->data.rank, b->data.shape).text);
    KILN_CHECK(!b->desc->reduce, "step=merge takes no reduce");
    b->reduced = 3;
    b->form->states = b->data.shape[0];
  } else {
    KILN_TRY(read_reduced(b));
  }
  b->data = kiln_packed_like(&b->data);
  b->channels = (kiln_operand){
      .type = b->data.type == KILN_F64 || b->desc->dy.type == KILN_F64 ? KILN_F64 : KILN_F32};
  for (int axis = 0; axis < b->data.rank; axis++)
    if (!(b->reduced >> axis & 1))
      b->channels.shape[b->channels.rank++] = b->data.shape[axis];
  kiln_packed_strides(b->channels.rank, b->channels.shape, NULL, b->channels.strides);
  return KILN_OK;
}

/* An operand of the function broadcasts as in NumPy. A per-channel tensor may keep x's rank. */
static bool has_shape(const builder *b, int role, const kiln_operand *tensor,
                      const kiln_operand *usual) {
  bool fits = role >= KILN_BN_SCALE
                  ? tensor->rank == b->data.rank && role != KILN_BN_STATE && !b->form->states
                  : role >= KILN_BN_OPERAND && tensor->rank <= b->data.rank;
  for (int i = 0, axis = b->data.rank - tensor->rank; fits && i < tensor->rank; i++, axis++)
    fits = role >= KILN_BN_SCALE
               ? tensor->shape[i] == (b->reduced >> axis & 1 ? 1 : b->data.shape[axis])
               : tensor->shape[i] == 1 || tensor->shape[i] == b->data.shape[axis];
  return fits || kiln_same_shape(tensor, usual);
}

static kiln_status add_tensor(builder *b, const char *name, int role, const kiln_tensor_desc *desc,
                              bool output) {
  kiln_problem *problem = b->problem;
  kiln_operand usual =
      role < KILN_BN_SCALE || (role == KILN_BN_STATE && !output) ? b->data : b->channels;
  if (role == KILN_BN_STATE && output) {
    KILN_CHECK(usual.rank + 2 <= KILN_MAX_RANK, "step=stats keeps %d axes, past its limit of %d",
               usual.rank, KILN_MAX_RANK - 2);
    memcpy(usual.shape + 1, b->channels.shape, (size_t)usual.rank++ * sizeof usual.shape[0]);
    usual.shape[0] = 3;
    kiln_packed_strides(usual.rank, usual.shape, NULL, usual.strides);
  }
  const int place = output ? problem->info.output_count : problem->info.input_count;
  const kiln_tensor_desc whole = kiln_completed(desc, &usual);
  KILN_TRY(output ? kiln_problem_add_output(problem, name, desc, &usual)
                  : kiln_problem_add_input(problem, name, &whole));
  const kiln_operand *added = output ? &problem->outputs[place] : &problem->inputs[place];
  const bool operand = role >= KILN_BN_OPERAND && role < KILN_BN_SCALE;
  KILN_CHECK(operand || kiln_type_is_float(added->type), "%s is %s, but BatchNorm takes floats",
             name, kiln_type_name(added->type));
  KILN_CHECK((role != KILN_BN_STATE && role != KILN_BN_COUNT) ||
                 kiln_type_holds(added->type, KILN_F32),
             "%s is %s, but a count needs f32 or f64", name, kiln_type_name(added->type));
  KILN_CHECK(has_shape(b, role, added, &usual), "%s has the shape %s, but should %s %s", name,
             KILN_SHAPE_OF(added), operand ? "broadcast to" : "have",
             kiln_show_shape(usual.rank, usual.shape).text);
  b->form->tensor[role] = (kiln_batchnorm_tensor){.name = name,
                                                  .is_output = output,
                                                  .place = place,
                                                  .type = added->type,
                                                  .alignment = kiln_alignment_of(added),
                                                  .span = added->span};
  return KILN_OK;
}

/* Sets a bit in `used` for each key that the list has. */
static kiln_status add_listed(builder *b, const char *const *names, int most, bool output,
                              unsigned *used) {
  for (int i = 0; i < most && names[i]; i++) {
    const bool optional = names[i][0] == '?';
    const kiln_batchnorm_key *key = kiln_batchnorm_keys;
    while (strcmp(key->name, names[i] + optional) != 0)
      key++;
    const bool running = key->role == KILN_BN_RUNNING_MEAN || key->role == KILN_BN_RUNNING_VAR;
    if (optional && !(running ? b->has_running : b->has_stats))
      continue;
    *used |= 1U << (key - kiln_batchnorm_keys);
    const kiln_tensor_desc in_place = {.same_as = key->name};
    if (running && output)
      KILN_TRY(add_tensor(b, key->name, key->role + KILN_BN_NEW_RUNNING_MEAN - KILN_BN_RUNNING_MEAN,
                          &in_place, true));
    else
      KILN_TRY(add_tensor(b, key->name, key->role, field_of(b->desc, key), output));
  }
  return KILN_OK;
}

static kiln_status add_tensors(builder *b) {
  const struct signature *signature = &signatures[b->op][b->desc->step];
  const kiln_function *function = b->problem->function;
  unsigned used = 0;
  KILN_TRY(
      add_listed(b, signature->inputs, sizeof signature->inputs / sizeof(char *), false, &used));
  for (int i = 0; i < KILN_BATCHNORM_FN_INPUTS; i++) {
    if (i + 1 < function->input_count)
      KILN_TRY(add_tensor(b, kiln_problem_prefixed(b->problem, "fn", function->inputs[i + 1]),
                          KILN_BN_OPERAND + i, &b->desc->fn_inputs[i], false));
    else
      KILN_CHECK(!kiln_is_described(&b->desc->fn_inputs[i]),
                 "fn_inputs[%d] is set, but %s has no such input", i, function->name);
  }
  KILN_TRY(
      add_listed(b, signature->outputs, sizeof signature->outputs / sizeof(char *), true, &used));
  for (int k = 0; k < KILN_BN_KEYS; k++)
    KILN_CHECK(used >> k & 1 || !kiln_is_described(field_of(b->desc, &kiln_batchnorm_keys[k])),
               "%s is given, but %s has no use for it with %s%s", kiln_batchnorm_keys[k].name,
               op_names[b->op],
               b->desc->discard_stats ? "save=no"
               : b->has_stats         ? "step="
                                      : "stats=recompute",
               b->has_stats ? kiln_batchnorm_steps[b->desc->step] : "");
  return KILN_OK;
}

static kiln_status add_scalars(const builder *b) {
  kiln_problem *problem = b->problem;
  double defaults[KILN_MAX_SCALARS];
  const int own = b->form->function_scalar = kiln_batchnorm_default_scalars(b->op, defaults);
  const double *values = b->desc->scalars ? b->desc->scalars : defaults;
  KILN_TRY(kiln_problem_add_bounded(problem, "eps", values[0], 0, DBL_MAX));
  if (b->op == KILN_BN_FWD)
    KILN_TRY(kiln_problem_add_bounded(problem, "momentum", values[1], 0, 1));
  for (int i = 0; i < problem->function->scalar_count; i++)
    KILN_TRY(kiln_problem_add_scalar(
        problem, kiln_problem_prefixed(problem, "fn", problem->function->scalars[i]),
        values[own + i]));
  return KILN_OK;
}

static kiln_status add_options(const builder *b) {
  kiln_problem *problem = b->problem;
  if (strcmp(problem->function->name, "copy") != 0)
    KILN_TRY(kiln_problem_add_option(problem, "fn", problem->function->name));
  if (b->desc->step != KILN_STEP_ALL)
    KILN_TRY(kiln_problem_add_option(problem, "step", kiln_batchnorm_steps[b->desc->step]));
  int64_t axes[KILN_MAX_RANK];
  int count = 0;
  for (int axis = 0; axis < b->data.rank; axis++)
    if (b->reduced >> axis & 1)
      axes[count++] = axis;
  if (!b->form->states)
    KILN_TRY(kiln_problem_add_integers(problem, "reduce", axes, count));
  if (b->op == KILN_BN_BWD && b->desc->step == KILN_STEP_ALL)
    KILN_TRY(kiln_problem_add_option(problem, "stats", kiln_batchnorm_sources[b->source]));
  if (b->desc->discard_stats)
    KILN_TRY(kiln_problem_add_option(problem, "save", "no"));
  if (b->has_running)
    KILN_TRY(kiln_problem_add_option(problem, "running_variance",
                                     b->desc->biased_running_var ? "biased" : "unbiased"));
  return KILN_OK;
}

static kiln_status build(builder *b) {
  KILN_TRY(choose_variant(b));
  KILN_TRY(read_shape(b));
  KILN_TRY(add_tensors(b));
  KILN_TRY(add_scalars(b));
  KILN_TRY(add_options(b));
  KILN_TRY(kiln_problem_refuse_wide_integers(b->problem));
  b->form->compute = b->problem->info.compute = kiln_compute_type(b->problem);
  kiln_batchnorm_normalise(b->problem, &b->data, b->reduced);
  KILN_CHECK(
      !(b->has_running && !b->desc->biased_running_var && b->form->measures &&
        b->form->k.size == 1),
      "x has one value per channel, so its unbiased running variance would divide by zero: use more values, or running_variance=biased");
  return KILN_OK;
}

kiln_status kiln_batchnorm_create(kiln_batchnorm_op op, const kiln_batchnorm *desc,
                                  kiln_problem **result) {
  KILN_CHECK(result, "kiln_problem_%s: problem is NULL", op_names[op]);
  *result = NULL;
  KILN_CHECK(desc, "kiln_problem_%s: desc is NULL", op_names[op]);
  KILN_CHECK_RESERVED(desc, "kiln_batchnorm");
  const kiln_function *function = NULL;
  KILN_TRY(kiln_batchnorm_function(desc->fn, &function));
  kiln_problem *problem = NULL;
  KILN_TRY(kiln_problem_new(op_names[op], function, sizeof(kiln_batchnorm_form), &problem));
  builder b = {.problem = problem, .form = problem->form, .desc = desc, .op = op};
  return kiln_problem_finish(problem, build(&b), result);
}

kiln_status kiln_problem_batchnorm_fwd(const kiln_batchnorm *desc, kiln_problem **problem) {
  return kiln_batchnorm_create(KILN_BN_FWD, desc, problem);
}

kiln_status kiln_problem_batchnorm_bwd(const kiln_batchnorm *desc, kiln_problem **problem) {
  return kiln_batchnorm_create(KILN_BN_BWD, desc, problem);
}

kiln_status kiln_problem_batchnorm_infer(const kiln_batchnorm *desc, kiln_problem **problem) {
  return kiln_batchnorm_create(KILN_BN_INFER, desc, problem);
}
