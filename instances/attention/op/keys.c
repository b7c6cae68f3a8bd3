/* Reads attention's keys into a kiln_attention. */
#include "attention/op/problem.h"

static kiln_status parse(bool backward, kiln_keys *keys, kiln_problem **problem) {
  kiln_attention desc = {0};
  for (int role = 0; role < ROLES; role++)
    if (kiln_attention_takes(backward, role))
      KILN_TRY(kiln_take_tensor(keys, role_name(role), role == SEQLENS_K || role >= SINKS,
                                kiln_attention_tensor(&desc, role)));
  int causal = KILN_CAUSAL_NO;
  int64_t window[] = {-1, -1};
  double scale = kiln_attention_usual_scale(&desc.q);
  KILN_TRY(kiln_take_choice(keys, "causal", kiln_causal_names, &causal));
  KILN_TRY(kiln_take_integers(keys, "window", window, 2));
  KILN_TRY(kiln_take_number(keys, "softcap", &desc.softcap));
  KILN_TRY(kiln_take_number(keys, "scale", &scale));
  KILN_TRY(kiln_take_integer(keys, "max_seqlen_q", &desc.max_seqlen_q));
  KILN_TRY(kiln_take_integer(keys, "max_seqlen_k", &desc.max_seqlen_k));
  KILN_TRY(kiln_keys_finish(keys));
  desc.causal = (kiln_causal)causal;
  desc.window = window;
  desc.scalars = &scale;
  return (backward ? kiln_problem_attention_bwd : kiln_problem_attention_fwd)(&desc, problem);
}

static kiln_status parse_fwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(false, keys, problem);
}

static kiln_status parse_bwd(kiln_keys *keys, kiln_problem **problem) {
  return parse(true, keys, problem);
}

static kiln_split split(const kiln_problem *problem) {
  const attention_form *form = problem->form;
  const int gradient = form->backward ? 1 << form->tensor[DO].place : 0;
  return (kiln_split){
      .operands = (uint16_t)(1 << Q | 1 << K | 1 << V | gradient), .result = 0, .is_product = true};
}

const kiln_op attention_fwd_op = {
    .parse = parse_fwd, .sample = kiln_attention_sample, .split = split};
const kiln_op attention_bwd_op = {
    .parse = parse_bwd, .sample = kiln_attention_sample, .split = split};
