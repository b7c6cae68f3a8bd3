/* Reduces a GEMM problem to its normal form. */
#include <string.h>

#include "gemm/op/problem.h"

static void add_batches(kiln_gemm_form *form, const kiln_operand *const *tensors) {
  const kiln_operand *d = tensors[KILN_GEMM_D];
  kiln_axes axes = {.rank = d->rank - 2, .tensors = KILN_GEMM_ROLES};
  memcpy(axes.shape, d->shape, sizeof axes.shape);
  for (int role = 0; role < KILN_GEMM_ROLES; role++)
    for (int axis = 0; axis < axes.rank; axis++)
      axes.strides[role][axis] = kiln_stride_from_end(tensors[role], d->rank - axis);
  const kiln_axes simple = kiln_simplify_axes(&axes, KILN_GEMM_D);
  form->batch_rank = simple.rank;
  form->batches = 1;
  for (int axis = 0; axis < KILN_GEMM_BATCH_RANK; axis++) {
    form->batches *= form->batch_shape[axis] = simple.shape[axis];
    for (int role = 0; role < KILN_GEMM_ROLES; role++)
      form->tensor[role].batch_strides[axis] =
          simple.shape[axis] > 1 ? simple.strides[role][axis] : 0;
  }
}

/* Whether a batch axis only continues M: the same b for more rows of everything else. */
static bool continues_m(const kiln_gemm_form *form, int axis) {
  bool continues = form->batch_shape[axis] > 1 && form->m > 0;
  for (int role = 0; role < KILN_GEMM_ROLES; role++) {
    const kiln_gemm_tensor *tensor = &form->tensor[role];
    continues &= role == KILN_GEMM_B
                     ? tensor->batch_strides[axis] == 0
                     : form->m == 1 || tensor->batch_strides[axis] == form->m * tensor->strides[0];
  }
  return continues;
}

static void remove_batch_axis(kiln_gemm_form *form, int axis) {
  form->batches /= form->batch_shape[axis];
  form->batch_rank -= form->batch_rank > 1;
  for (; axis < KILN_GEMM_BATCH_RANK; axis++) {
    const bool last = axis + 1 == KILN_GEMM_BATCH_RANK;
    form->batch_shape[axis] = last ? 1 : form->batch_shape[axis + 1];
    for (int role = 0; role < KILN_GEMM_ROLES; role++) {
      int64_t *strides = form->tensor[role].batch_strides;
      strides[axis] = last ? 0 : strides[axis + 1];
    }
  }
}

/* One tall product fills tiles better than many short ones. */
static void lengthen_m(kiln_gemm_form *form) {
  for (int axis = 0; axis < form->batch_rank;) {
    if (!continues_m(form, axis)) {
      axis++;
      continue;
    }
    for (int role = 0; role < KILN_GEMM_ROLES && form->m == 1; role++)
      if (role != KILN_GEMM_B)
        form->tensor[role].strides[0] = form->tensor[role].batch_strides[axis];
    form->m *= form->batch_shape[axis];
    remove_batch_axis(form, axis);
  }
}

static kiln_gemm_form transposed(const kiln_gemm_form *form) {
  kiln_gemm_form swapped = *form;
  swapped.m = form->n;
  swapped.n = form->m;
  swapped.m_name = form->n_name;
  swapped.n_name = form->m_name;
  swapped.tensor[KILN_GEMM_A] = form->tensor[KILN_GEMM_B];
  swapped.tensor[KILN_GEMM_B] = form->tensor[KILN_GEMM_A];
  for (int role = KILN_GEMM_D; role < KILN_GEMM_ROLES; role++) {
    swapped.tensor[role].strides[0] = form->tensor[role].strides[1];
    swapped.tensor[role].strides[1] = form->tensor[role].strides[0];
  }
  return swapped;
}

static bool is_column_major(const kiln_gemm_form *form) {
  const int64_t *strides = form->tensor[KILN_GEMM_D].strides;
  return form->m > 1 && (form->n == 1 || strides[0] < strides[1]);
}

/* In place, each element is read and then written by one thread. */
static uint32_t inputs_that_d_may_be(const kiln_gemm_form *form) {
  const kiln_gemm_tensor *d = &form->tensor[KILN_GEMM_D];
  uint32_t inputs = 0;
  for (const kiln_gemm_tensor *t = d + 1; t < form->tensor + KILN_GEMM_ROLES; t++)
    if (t->name && kiln_type_bits(t->type) == kiln_type_bits(d->type) &&
        memcmp(t->strides, d->strides, sizeof d->strides) == 0 &&
        memcmp(t->batch_strides, d->batch_strides, sizeof d->batch_strides) == 0)
      inputs |= 1U << t->place;
  return inputs;
}

uint32_t kiln_gemm_normalise(const kiln_gemm_parts *parts, kiln_gemm_form forms[2]) {
  const kiln_operand *const *tensors = parts->tensors;
  const kiln_operand *a = tensors[KILN_GEMM_A], *d = tensors[KILN_GEMM_D];
  kiln_gemm_form form = {.m = d->shape[d->rank - 2],
                         .n = d->shape[d->rank - 1],
                         .k = a->shape[a->rank - 1],
                         .m_name = "M",
                         .n_name = "N",
                         .compute = parts->compute,
                         .atomic = parts->atomic,
                         .unscaled = parts->unscaled};
  for (int role = 0; role < KILN_GEMM_ROLES; role++) {
    const kiln_operand *tensor = tensors[role];
    const int transposed_b = role == KILN_GEMM_B;
    if (tensor)
      form.tensor[role] =
          (kiln_gemm_tensor){.name = tensor->name,
                             .place = parts->places[role],
                             .type = tensor->type,
                             .alignment = kiln_alignment_of(tensor),
                             .strides = {kiln_stride_from_end(tensor, 2 - transposed_b),
                                         kiln_stride_from_end(tensor, 1 + transposed_b)}};
  }
  add_batches(&form, tensors);
  for (int side = 0; side < 2; side++) {
    lengthen_m(&form);
    form = transposed(&form);
  }

  forms[0] = is_column_major(&form) ? transposed(&form) : form;
  forms[1] = transposed(&forms[0]);
  forms[0].transposed = &forms[1];
  forms[1].transposed = &forms[0];
  return inputs_that_d_may_be(&form);
}
