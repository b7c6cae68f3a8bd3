/* What quantize's planners share. */
#ifndef KILN_QUANTIZE_PLANNING_H
#define KILN_QUANTIZE_PLANNING_H

#include "common/cost.h"
#include "quantize/op/form.h"

static inline double bytes_of(const quantize_form *form, int t) {
  return (double)(t == SCALE ? form->blocks : form->elements) * kiln_type_bits(form->type[t]) / 8;
}

/* Whether each block lies within one line along the first axis. */
static inline bool is_by_rows(const quantize_form *form) {
  bool within = true;
  for (int i = 1; i < form->rank; i++)
    within &= form->axis[i].block.size == 1;
  return within;
}

static inline int chunk_alignment(const quantize_form *form, int t) {
  return (int)kiln_min(16, kiln_type_bytes(form->type[t], 8));
}

/* The rules of the GPU instances that move eight elements at a time. */
static inline bool takes_chunks(const quantize_form *form, kiln_type x_type, kiln_type y_type,
                                kiln_why *why) {
  KILN_REQUIRE(form->compute == KILN_F32, "the problem computes in f64, and the instance in f32");
  KILN_REQUIRE(form->elements < INT32_MAX - (1 << 20), "it counts elements in 31 bits");
  for (int t = X; t <= Y; t++) {
    const char *name = t == X ? "x" : "y";
    KILN_REQUIRE(form->type[t] == (t == X ? x_type : y_type), "%s is %s, not %s", name,
                 kiln_type_name(form->type[t]), kiln_type_name(t == X ? x_type : y_type));
    int64_t steps = form->axis[0].size.size;
    for (int i = 1; i < form->rank; i++)
      steps |= form->axis[i].strides[t];
    KILN_REQUIRE(form->axis[0].strides[t] == 1 && steps % 8 == 0,
                 "%s is not in contiguous runs of 8 elements", name);
    KILN_REQUIRE(form->alignment[t] >= chunk_alignment(form, t),
                 "%s is aligned to %d bytes, not %d", name, form->alignment[t],
                 chunk_alignment(form, t));
  }
  return true;
}

static inline quantize_args *describe(const quantize_form *form, bool by_chunks,
                                      kiln_schedule *out) {
  quantize_args *args = (quantize_args *)out->args;
  args->form = *form;
  if (by_chunks)
    out->input_alignment[0] = chunk_alignment(form, X),
    out->output_alignment[0] = chunk_alignment(form, Y);
  return args;
}

static inline void bind_quantize(const kiln_request *request, const kiln_binding *binding,
                                 void *untyped) {
  (void)request;
  quantize_args *args = untyped;
  args->data[X] = (void *)binding->inputs[0];
  args->data[Y] = binding->outputs[0];
  args->data[SCALE] = binding->outputs[1];
  args->table = binding->workspace;
}

#endif
