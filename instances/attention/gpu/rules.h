/* The run-time rules of the instances that use matrix cores. */
#ifndef KILN_ATTENTION_GPU_RULES_H
#define KILN_ATTENTION_GPU_RULES_H

#include "attention/gpu/planning.h"

/* Matrix cores add 16 terms at a time. */
enum { MOST_MMA_COLUMNS = 1 << 20 };

static inline bool takes_rows(const attention_form *form, int role, kiln_type type, kiln_why *why) {
  const attention_tensor *tensor = &form->tensor[role];
  const bool may_be_wide = role == O || role >= DQ;
  KILN_REQUIRE(tensor->type == type || (may_be_wide && tensor->type == KILN_F32),
               "%s is %s, not %s%s", role_name(role), kiln_type_name(tensor->type),
               kiln_type_name(type), may_be_wide ? " or f32" : "");
  KILN_REQUIRE(tensor->strides[DIM] == 1, "the last axis of %s is not contiguous", role_name(role));
  KILN_REQUIRE(tensor->alignment == 16, "the rows of %s do not all start at multiples of 16 bytes",
               role_name(role));
  KILN_REQUIRE(tensor->strides[TOKEN] < 1 << 22, "the tokens of %s are 2^22 or more elements apart",
               role_name(role));
  return true;
}

static inline bool takes_score_mods(const attention_form *form, kiln_type type, bool score_mod,
                                    kiln_why *why) {
  const attention_tensor *mask = &form->tensor[MASK];
  KILN_REQUIRE(score_mod || (!has(form, MASK) && form->softcap == 0),
               "a mask or a softcap needs an instance with score_mod");
  KILN_REQUIRE(!has(form, MASK) || mask->type == KILN_BOOL || mask->type == KILN_F32 ||
                   mask->type == type,
               "mask is %s, not bool, f32 or %s", kiln_type_name(mask->type), kiln_type_name(type));
  KILN_REQUIRE(mask->strides[DIM] <= INT32_MAX / form->max_keys &&
                   (!form->backward || mask->strides[TOKEN] <= INT32_MAX / form->max_queries),
               "one head's mask spans 2^31 elements or more");
  return true;
}

/* `dim` and `value_dim` are the instance's head sizes. */
static inline bool takes_attention(const attention_form *form, kiln_type type, int dim,
                                   int value_dim, bool score_mod, kiln_why *why) {
  KILN_REQUIRE(form->tensor[Q].type == type, "q is %s, not %s",
               kiln_type_name(form->tensor[Q].type), kiln_type_name(type));
  KILN_REQUIRE(form->dim <= dim && form->value_dim <= value_dim,
               "the head sizes %d and %d pass its %d and %d", form->dim, form->value_dim, dim,
               value_dim);
  const int narrower = most_of(dim, value_dim) > 128 ? 128 : most_of(dim, value_dim) > 64 ? 64 : 0;
  KILN_REQUIRE(!narrower || most_of(form->dim, form->value_dim) > narrower,
               "the head sizes %d and %d are for an instance of %d", form->dim, form->value_dim,
               narrower);
  KILN_REQUIRE(form->dim % 8 == 0 && form->value_dim % 8 == 0,
               "the head sizes %d and %d are not multiples of 8", form->dim, form->value_dim);
  KILN_REQUIRE(form->dim && form->value_dim && form->batches && form->heads && form->max_queries &&
                   form->max_keys,
               "the problem is empty");
  for (int role = 0; role < DSINKS; role++)
    if (has(form, role) && (role <= V || (role >= O && role != LSE)) &&
        !takes_rows(form, role, type, why))
      return false;
  KILN_REQUIRE(form->tensor[LSE].strides[TOKEN] < 1 << 22 &&
                   (int64_t)form->heads * most_of(dim, value_dim) < 1 << 22,
               "the tokens of lse, or of its partial results, are 2^22 or more elements apart");
  KILN_REQUIRE(form->tensor[LSE].type == KILN_F32, "lse is %s, not f32",
               kiln_type_name(form->tensor[LSE].type));
  const double rows =
      fmax((double)(query_slots(form) + form->batches) * form->heads,
           form->backward ? (double)(key_slots(form) + form->batches) * form->kv_heads : 0);
  KILN_REQUIRE(rows * most_of(dim, value_dim) / RUN < 1 << 30, "it counts runs of rows in 30 bits");
  KILN_REQUIRE(
      !has(form, BLOCK_TABLE) ||
          (kiln_max(form->tensor[K].strides[BATCH], form->tensor[V].strides[BATCH]) <= INT32_MAX &&
           kiln_max(form->tensor[K].strides[TOKEN], form->tensor[V].strides[TOKEN]) *
                   form->key_tokens <=
               INT32_MAX),
      "its pages are 2^31 or more elements long or apart");
  return computes_in(form, KILN_F32, why) && takes_score_mods(form, type, score_mod, why);
}

/* What a softcap and a mask add to each score, in instructions. */
static inline double score_mod_instructions(const attention_form *form, bool score_mod) {
  return score_mod + 15 * (form->softcap > 0) + 5 * has(form, MASK);
}

#endif
