/* Reads a BatchNorm problem's line into a kiln_batchnorm. */
#include "error.h"
#include "ops/batchnorm.h"
#include "ops/ops.h"
#include "problem/operand.h"

static kiln_status take_choices(kiln_batchnorm_op op, kiln_words *words, kiln_batchnorm *desc) {
  int step = 0, stats = 0, biased = -1, discard = 0;
  if (op != KILN_BN_INFER)
    KILN_TRY(kiln_take_choice(words, "step", kiln_batchnorm_steps, &step));
  if (op == KILN_BN_BWD)
    KILN_TRY(kiln_take_choice(words, "stats", kiln_batchnorm_sources, &stats));
  if (op == KILN_BN_FWD) {
    KILN_TRY(kiln_take_choice(words, "running_variance",
                              (const char *const[]){"unbiased", "biased", NULL}, &biased));
    KILN_TRY(kiln_take_choice(words, "save", (const char *const[]){"yes", "no", NULL}, &discard));
  }
  desc->step = (kiln_batchnorm_step)step;
  desc->stats = (kiln_batchnorm_stats)stats;
  desc->biased_running_var = biased == 1;
  /* To choose a running variance is to ask for one. */
  if (biased >= 0 && !kiln_is_described(&desc->running_mean) &&
      !kiln_is_described(&desc->running_var))
    desc->running_mean.type = desc->running_var.type =
        desc->x.type == KILN_F64 || desc->state.type == KILN_F64 ? KILN_F64 : KILN_F32;
  desc->discard_stats = discard;
  return KILN_OK;
}

static kiln_status take_function(kiln_words *words, kiln_tensor_storage *storage, double *scalars,
                                 kiln_batchnorm *desc) {
  const kiln_function *function = NULL;
  desc->fn = kiln_take_text(words, "fn");
  KILN_TRY(kiln_batchnorm_function(desc->fn, &function));
  return kiln_take_fused(words, "fn", function, storage, desc->fn_inputs, scalars);
}

static kiln_status parse(kiln_batchnorm_op op, kiln_words *words, kiln_problem **problem) {
  double scalars[KILN_MAX_SCALARS];
  const int own = kiln_batchnorm_default_scalars(op, scalars);
  kiln_batchnorm desc = {.scalars = scalars};
  kiln_tensor_storage storage[KILN_BN_KEYS + KILN_BATCHNORM_FN_INPUTS];
  for (int k = 0; k < KILN_BN_KEYS; k++) {
    const kiln_batchnorm_key *key = &kiln_batchnorm_keys[k];
    if (key->ops >> op & 1)
      KILN_TRY(kiln_take_tensor(words, key->name, key->role != KILN_BN_X, &storage[k],
                                (kiln_tensor_desc *)((char *)&desc + key->field)));
  }
  int32_t reduce[KILN_MAX_RANK];
  int count = -1;
  KILN_TRY(kiln_take_axes(words, "reduce", reduce, &count));
  desc.reduce = count < 0 ? NULL : reduce;
  desc.reduce_count = count < 0 ? 0 : count;
  KILN_TRY(kiln_take_number(words, "eps", &scalars[0]));
  if (op == KILN_BN_FWD)
    KILN_TRY(kiln_take_number(words, "momentum", &scalars[1]));
  KILN_TRY(take_choices(op, words, &desc));
  KILN_TRY(take_function(words, &storage[KILN_BN_KEYS], &scalars[own], &desc));
  KILN_TRY(kiln_words_finish(words));
  return kiln_batchnorm_create(op, &desc, problem);
}

kiln_status kiln_parse_batchnorm_fwd(kiln_words *words, kiln_problem **problem) {
  return parse(KILN_BN_FWD, words, problem);
}

kiln_status kiln_parse_batchnorm_bwd(kiln_words *words, kiln_problem **problem) {
  return parse(KILN_BN_BWD, words, problem);
}

kiln_status kiln_parse_batchnorm_infer(kiln_words *words, kiln_problem **problem) {
  return parse(KILN_BN_INFER, words, problem);
}
