/* What the planners of attention share, on GPUs and on the CPU. */
#ifndef KILN_ATTENTION_PLANNING_H
#define KILN_ATTENTION_PLANNING_H

#include "attention/sequence.h"
#include "common/cost.h"

/* What one f32 accumulator may take. */
enum { MOST_ADDS = 1 << 16 };

/* The tokens of one head, over all sequences. */
static inline int64_t query_slots(const attention_form *form) {
  return (int64_t)form->query_tokens * (has(form, CU_SEQLENS_Q) ? 1 : form->batches);
}

static inline int64_t key_slots(const attention_form *form) {
  return has(form, CU_SEQLENS_K) ? form->key_tokens : (int64_t)form->batches * form->max_keys;
}

/* Lengths are on the device, so a plan goes by the mean of packed ones, and else by the most. */
static inline sequence typical_sequence(const attention_form *form) {
  const int64_t batches = kiln_max(form->batches, 1);
  const int queries = (int)kiln_min(kiln_ceil_div(query_slots(form), batches), form->max_queries),
            keys = (int)kiln_min(kiln_ceil_div(key_slots(form), batches), form->max_keys);
  return (sequence){
      .queries = queries, .keys = keys, .key_room = keys, .sees = band_of(form, queries, keys)};
}

/* Of the tensors that are read or written once, without the keys and values. */
static inline double query_bytes(const attention_form *form) {
  return (double)query_slots(form) * form->heads * (form->dim + form->value_dim) *
         kiln_type_size(form->tensor[Q].type);
}

static inline double key_bytes(const attention_form *form) {
  return (double)key_slots(form) * form->kv_heads * (form->dim + form->value_dim) *
         kiln_type_size(form->tensor[K].type);
}

static inline bool computes_in(const attention_form *form, kiln_type compute, kiln_why *why) {
  KILN_REQUIRE(form->compute == compute, "the problem computes in %s, and the instance in %s",
               kiln_type_name(form->compute), kiln_type_name(compute));
  KILN_REQUIRE(compute == KILN_F64 || most_of(form->dim, form->value_dim) <= MOST_ADDS,
               "the head sizes %d and %d are too large for sums in f32", form->dim,
               form->value_dim);
  return true;
}

/* Fills in the pointers of a kernel's copy of the form. */
static inline void bind_tensors(const kiln_binding *binding, attention_form *form) {
  for (int role = 0; role < ROLES; role++) {
    attention_tensor *tensor = &form->tensor[role];
    if (has(form, role))
      tensor->data = is_output(form, role) ? binding->outputs[tensor->place]
                                           : (void *)binding->inputs[tensor->place];
  }
}

#endif
