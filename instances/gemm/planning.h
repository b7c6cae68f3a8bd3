/* What the planners of all GEMM algorithms share: the rules on types, and filling a gemm_data. */
#ifndef KILN_GEMM_PLANNING_H
#define KILN_GEMM_PLANNING_H

#include <string.h>

#include "common/cost.h"
#include "gemm/args.h"

/* So many products of two integers of this type cannot overflow an i32. */
static inline int most_integer_terms(kiln_type type) {
  return INT32_MAX >> 2 * kiln_type_digits(type);
}

static inline const char *outer_name(const kiln_gemm_form *form, int role) {
  return role == A ? form->m_name : form->n_name;
}

static inline const char *axis_name(const kiln_gemm_form *form, int role, int axis) {
  return role <= B && axis == DEPTH ? "K" : outer_name(form, role <= B ? role : axis);
}

static inline int64_t axis_size(const kiln_gemm_form *form, int role, int axis) {
  return role <= B && axis == DEPTH ? form->k : (role <= B ? role : axis) == A ? form->m : form->n;
}

static inline bool is_contiguous(const kiln_gemm_form *form, int role, int axis) {
  return axis_size(form, role, axis) <= 1 || form->tensor[role].strides[axis] == 1;
}

/* The axis along which an operand's elements are nearer in memory. */
static inline int nearest_axis(const kiln_gemm_form *form, int role) {
  const int64_t *strides = form->tensor[role].strides;
  return strides[OUTER] && (!strides[DEPTH] || strides[OUTER] < strides[DEPTH]) ? OUTER : DEPTH;
}

/* The bytes that every line along an axis starts at a multiple of. */
static inline int line_alignment(const kiln_gemm_tensor *tensor, int axis) {
  int64_t strides = tensor->strides[!axis];
  for (int i = 0; i < KILN_GEMM_BATCH_RANK; i++)
    strides |= tensor->batch_strides[i];
  const int64_t bits = strides * kiln_type_bits(tensor->type) | 8 * tensor->alignment;
  return (int)((bits & -bits) / 8);
}

static inline bool supports_type(const kiln_gemm_tensor *tensor, kiln_type type, kiln_why *why) {
  KILN_REQUIRE(tensor->type == type, "%s is %s, not %s", tensor->name, kiln_type_name(tensor->type),
               kiln_type_name(type));
  return true;
}

/* Those of d and of what is added to it. */
static inline bool supports_result_types(const kiln_gemm_form *form, kiln_type d_type,
                                         kiln_type compute, kiln_why *why) {
  for (int role = D; role < KILN_GEMM_ROLES; role++) {
    const kiln_gemm_tensor *tensor = &form->tensor[role];
    const bool may_mix = role > D && mixes_freely(d_type);
    KILN_REQUIRE(!tensor->name || (may_mix ? mixes_freely(tensor->type) : tensor->type == d_type),
                 "%s is %s, not %s", tensor->name, kiln_type_name(tensor->type),
                 may_mix ? "f32, f16 or bf16" : kiln_type_name(d_type));
  }
  KILN_REQUIRE(form->compute == compute, "the scalars make the problem compute in %s, not %s",
               kiln_type_name(form->compute), kiln_type_name(compute));
  return true;
}

static inline bool supports_types(const kiln_gemm_form *form, kiln_type type, kiln_type d_type,
                                  kiln_type compute, kiln_why *why) {
  return supports_type(&form->tensor[A], type, why) && supports_type(&form->tensor[B], type, why) &&
         supports_result_types(form, d_type, compute, why);
}

/* The least that must cross the memory bus. */
static inline double least_bytes(const kiln_gemm_form *form) {
  double bytes = 0;
  for (int role = 0; role < KILN_GEMM_ROLES; role++) {
    const kiln_gemm_tensor *tensor = &form->tensor[role];
    double elements = 1;
    for (int axis = 0; axis < 2; axis++)
      elements *= tensor->strides[axis] ? (double)axis_size(form, role, axis) : 1;
    for (int axis = 0; axis < form->batch_rank; axis++)
      elements *= tensor->batch_strides[axis] ? (double)form->batch_shape[axis] : 1;
    bytes += elements * kiln_type_bits(tensor->type) / 8;
  }
  return bytes;
}

static inline void rely_on(kiln_schedule *schedule, const kiln_gemm_form *form, int role,
                           int bytes) {
  int *alignment = role == D ? schedule->output_alignment : schedule->input_alignment;
  alignment[form->tensor[role].place] = bytes;
}

static inline void fill_tensor(const kiln_gemm_tensor *from, gemm_tensor *tensor) {
  tensor->type = from->type;
  memcpy(tensor->strides, from->strides, sizeof tensor->strides);
  memcpy(tensor->batch_strides, from->batch_strides, sizeof tensor->batch_strides);
}

static inline void fill_data(const kiln_gemm_form *form, gemm_data *data) {
  *data = (gemm_data){
      .size = {form->m, form->n}, .k = form->k, .compute = form->compute, .atomic = form->atomic};
  for (int axis = 0; axis < KILN_GEMM_BATCH_RANK - 1; axis++)
    data->batch_shape[axis] = kiln_extent_of(form->batch_shape[axis]);
  for (int role = 0; role < KILN_GEMM_ROLES; role++)
    fill_tensor(&form->tensor[role], &data->tensor[role]);
}

static inline void bind_data(const kiln_request *request, const kiln_gemm_form *form,
                             const kiln_binding *binding, gemm_data *data) {
  for (int role = 0; role < KILN_GEMM_ROLES; role++)
    if (form->tensor[role].name)
      data->tensor[role].data =
          role == D ? binding->outputs[0] : (char *)binding->inputs[form->tensor[role].place];
  const int implied = form->unscaled ? KILN_GEMM_SCALAR : 0;
  for (int i = 0; i < KILN_GEMM_SCALAR + request->function->scalar_count; i++) {
    const double value = i < implied ? 1 : binding->scalars[i - implied];
    if (i == KILN_GEMM_BETA && value == 0)
      data->tensor[C].data = NULL;
    if (form->compute == KILN_F32)
      data->scalar[i].f32 = (float)value;
    else if (form->compute == KILN_F64)
      data->scalar[i].f64 = value;
    else
      data->scalar[i].i64 = (int32_t)value;
  }
}

#endif
