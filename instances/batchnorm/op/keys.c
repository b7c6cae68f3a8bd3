/* Reads a BatchNorm problem's keys into a kiln_batchnorm. */
#include "batchnorm/op/problem.h"

static kiln_status take_choices(kiln_batchnorm_op op, kiln_keys *keys, kiln_batchnorm *desc) {
  int step = 0, stats = 0, biased = -1;
  bool save = true;
  if (op != KILN_BN_INFER)
    KILN_TRY(kiln_take_choice(keys, "step", kiln_batchnorm_steps, &step));
  if (op == KILN_BN_BWD)
    KILN_TRY(kiln_take_choice(keys, "stats", kiln_batchnorm_sources, &stats));
  if (op == KILN_BN_FWD) {
    KILN_TRY(kiln_take_choice(keys, "running_variance",
                              (const char *const[]){"unbiased", "biased", NULL}, &biased));
    KILN_TRY(kiln_take_switch(keys, "save", &save));
  }
  desc->step = (kiln_batchnorm_step)step;
  desc->stats = (kiln_batchnorm_stats)stats;
  desc->biased_running_var = biased == 1;
  /* To choose a running variance is to ask for one. */
  if (biased >= 0 && !kiln_is_described(&desc->running_mean) &&
      !kiln_is_described(&desc->running_var))
    desc->running_mean.type = desc->running_var.type =
        desc->x.type == KILN_F64 || desc->state.type == KILN_F64 ? KILN_F64 : KILN_F32;
  desc->discard_stats = !save;
  return KILN_OK;
}

static kiln_status take_function(kiln_keys *keys, double *scalars, kiln_batchnorm *desc) {
  const kiln_function *function = NULL;
  KILN_TRY(kiln_take_text(keys, "fn", &desc->fn));
  KILN_TRY(kiln_batchnorm_function(desc->fn, &function));
  return kiln_take_fused(keys, "fn", function, desc->fn_inputs, scalars);
}

static kiln_status parse(kiln_batchnorm_op op, kiln_keys *keys, kiln_problem **problem) {
  double scalars[KILN_MAX_SCALARS];
  const int own = kiln_batchnorm_default_scalars(op, scalars);
  kiln_batchnorm desc = {.scalars = scalars};
  for (int k = 0; k < KILN_BN_KEYS; k++) {
    const kiln_batchnorm_key *key = &kiln_batchnorm_keys[k];
    if (key->ops >> op & 1)
      KILN_TRY(kiln_take_tensor(keys, key->name, key->role != KILN_BN_X,
                                (kiln_tensor_desc *)((char *)&desc + key->field)));
  }
  int32_t reduce[KILN_MAX_RANK];
  int count = -1;
  KILN_TRY(kiln_take_axes(keys, "reduce", reduce, &count));
  desc.reduce = count < 0 ? NULL : reduce;
  desc.reduce_count = count < 0 ? 0 : count;
  KILN_TRY(kiln_take_number(keys, "eps", &scalars[0]));
  if (op == KILN_BN_FWD)
    KILN_TRY(kiln_take_number(keys, "momentum", &scalars[1]));
  KILN_TRY(take_choices(op, keys, &desc));
  KILN_TRY(take_function(keys, &scalars[own], &desc));
  KILN_TRY(kiln_keys_finish(keys));
  return kiln_batchnorm_create(op, &desc, problem);
}

static kiln_status parse_fwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(KILN_BN_FWD, keys, problem);
}

static kiln_status parse_bwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(KILN_BN_BWD, keys, problem);
}

static kiln_status parse_infer(kiln_keys *keys, kiln_problem **problem) {
  return parse(KILN_BN_INFER, keys, problem);
}

static uint16_t input_bit(const kiln_batchnorm_form *form, int role) {
  const kiln_batchnorm_tensor *tensor = &form->tensor[role];
  return tensor->name && !tensor->is_output ? 1U << tensor->place : 0;
}

/* The backward pass fuses its function on dy, and the others on y. */
static kiln_split split(const kiln_problem *problem) {
  const kiln_batchnorm_form *form = problem->form;
  const kiln_batchnorm_tensor *dy = &form->tensor[KILN_BN_DY],
                              *result = &form->tensor[KILN_BN_RESULT];
  return (kiln_split){.operands = input_bit(form, KILN_BN_X) | input_bit(form, KILN_BN_DY),
                      .parameters = input_bit(form, KILN_BN_SCALE) | input_bit(form, KILN_BN_BIAS) |
                                    input_bit(form, KILN_BN_MEAN) | input_bit(form, KILN_BN_VAR) |
                                    input_bit(form, KILN_BN_INV_STD),
                      .result = result->name ? result->place : -1,
                      .function_key = "fn",
                      .function_input = dy->name ? dy->place : -1};
}

const kiln_op batchnorm_fwd_op = {.parse = parse_fwd, .split = split};
const kiln_op batchnorm_bwd_op = {.parse = parse_bwd, .split = split};
const kiln_op batchnorm_infer_op = {.parse = parse_infer, .split = split};
