/* Reads a norm's keys into a kiln_norm. */
#include "norm/op/problem.h"

static kiln_status parse(norm_op op, kiln_keys *keys, kiln_problem **problem) {
  double scalars[1 + KILN_MAX_SCALARS] = {NORM_USUAL_EPS, 1, 1, 1, 1, 1, 1, 1, 1};
  int32_t axes[KILN_MAX_RANK];
  kiln_norm desc = {.scalars = scalars};
  for (const norm_key *key = kiln_norm_keys; key < kiln_norm_keys + NORM_KEYS; key++)
    if ((key->input_of | key->output_of) >> op & 1)
      KILN_TRY(kiln_take_tensor(keys, key->name, key->role != ROWS_X,
                                (kiln_tensor_desc *)((char *)&desc + key->field)));
  KILN_TRY(op >= GROUP_FWD ? kiln_take_integer(keys, "groups", &desc.groups)
                           : kiln_rows_take_reduce(keys, axes, &desc.reduce, &desc.reduce_count));
  KILN_TRY(kiln_take_number(keys, "eps", &scalars[0]));
  if (op % 2 == 0) {
    const kiln_function *function = NULL;
    KILN_TRY(kiln_take_text(keys, "fn", &desc.fn));
    KILN_TRY(kiln_norm_function(desc.fn, &function));
    KILN_TRY(kiln_take_fused(keys, "fn", function, desc.fn_inputs, scalars + 1));
  }
  KILN_TRY(kiln_keys_finish(keys));
  return kiln_norm_create(op, &desc, problem);
}

static kiln_split split(const kiln_problem *problem) {
  return (kiln_split){.operands = kiln_rows_input_bit(problem, ROWS_X) |
                                  kiln_rows_input_bit(problem, ROWS_SECOND),
                      .parameters = kiln_rows_input_bit(problem, ROWS_SCALE) |
                                    kiln_rows_input_bit(problem, ROWS_BIAS) |
                                    kiln_rows_input_bit(problem, ROWS_DSUM),
                      .function_key = "fn",
                      .function_input = -1};
}

#define DEFINE_OP(name, op)                                                                        \
  static kiln_status parse_##name(kiln_keys *keys, kiln_problem **problem) {                       \
    return parse(op, keys, problem);                                                               \
  }                                                                                                \
  const kiln_op name##_op = {.parse = parse_##name, .split = split}

DEFINE_OP(layernorm_fwd, LAYER_FWD);
DEFINE_OP(layernorm_bwd, LAYER_BWD);
DEFINE_OP(rmsnorm_fwd, RMS_FWD);
DEFINE_OP(rmsnorm_bwd, RMS_BWD);
DEFINE_OP(groupnorm_fwd, GROUP_FWD);
DEFINE_OP(groupnorm_bwd, GROUP_BWD);
