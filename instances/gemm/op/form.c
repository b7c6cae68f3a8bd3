/* Reduces a GEMM problem to its normal form. */
#include <string.h>

#include "gemm/op/problem.h"
#include "kiln/layout/index.h"

/* The tensors that go by the batch: those of the roles, and then the scales. */
enum { TENSORS = KILN_GEMM_ROLES + 4 };

/* A form while it changes, with room for its extras. */
typedef struct draft {
  kiln_gemm_form form;
  kiln_gemm_extras extras;
} draft;

static kiln_gemm_tensor *tensor_at(draft *of, int t) {
  if (t < KILN_GEMM_ROLES)
    return &of->form.tensor[t];
  kiln_gemm_scaling *scaling = &of->extras.scaling[(t - KILN_GEMM_ROLES) / 2];
  return t % 2 == KILN_GEMM_ROLES % 2 ? &scaling->scale : &scaling->zero;
}

static bool belongs_to_b(int t) {
  return t == KILN_GEMM_B || t >= KILN_GEMM_ROLES + 2;
}

/* Groups of rows are a batch that d does not have. */
static void add_batches(draft *of, const kiln_operand *const *tensors, bool by_rows) {
  kiln_gemm_form *form = &of->form;
  const kiln_operand *whole = tensors[by_rows ? KILN_GEMM_B : KILN_GEMM_D];
  kiln_axes axes = {.rank = whole->rank - 2, .tensors = TENSORS};
  memcpy(axes.shape, whole->shape, sizeof axes.shape);
  for (int t = 0; t < TENSORS; t++)
    for (int axis = 0; axis < axes.rank; axis++)
      axes.strides[t][axis] = kiln_stride_from_end(tensors[t], whole->rank - axis);
  const kiln_axes simple = kiln_simplify_axes(&axes, KILN_GEMM_D);
  form->batch_rank = simple.rank;
  form->batches = 1;
  for (int axis = 0; axis < KILN_GEMM_BATCH_RANK; axis++) {
    form->batches *= form->batch_shape[axis] = simple.shape[axis];
    for (int t = 0; t < TENSORS; t++)
      tensor_at(of, t)->batch_strides[axis] = simple.shape[axis] > 1 ? simple.strides[t][axis] : 0;
  }
}

/* Whether a batch axis only continues M: the same b for more rows of everything else. */
static bool continues_m(draft *of, int axis) {
  const kiln_gemm_form *form = &of->form;
  const int64_t block = of->extras.scaling[KILN_GEMM_A].block[0];
  bool continues = form->batch_shape[axis] > 1 && form->m > 0;
  for (int t = 0; t < TENSORS; t++) {
    const kiln_gemm_tensor *tensor = tensor_at(of, t);
    const int64_t step = tensor->batch_strides[axis];
    if (belongs_to_b(t))
      continues &= step == 0;
    else if (t >= KILN_GEMM_ROLES && block > 1)
      continues &= step == 0 && tensor->strides[0] == 0;
    else
      continues &= form->m == 1 || step == form->m * tensor->strides[0];
  }
  return continues;
}

static void remove_batch_axis(draft *of, int axis) {
  kiln_gemm_form *form = &of->form;
  form->batches /= form->batch_shape[axis];
  form->batch_rank -= form->batch_rank > 1;
  for (; axis < KILN_GEMM_BATCH_RANK; axis++) {
    const bool last = axis + 1 == KILN_GEMM_BATCH_RANK;
    form->batch_shape[axis] = last ? 1 : form->batch_shape[axis + 1];
    for (int t = 0; t < TENSORS; t++) {
      int64_t *strides = tensor_at(of, t)->batch_strides;
      strides[axis] = last ? 0 : strides[axis + 1];
    }
  }
}

/* One tall product fills tiles better than many short ones. */
static void lengthen_m(draft *of) {
  kiln_gemm_form *form = &of->form;
  for (int axis = 0; axis < form->batch_rank;) {
    if (!continues_m(of, axis)) {
      axis++;
      continue;
    }
    for (int t = 0; t < TENSORS && form->m == 1; t++)
      if (!belongs_to_b(t))
        tensor_at(of, t)->strides[0] = tensor_at(of, t)->batch_strides[axis];
    form->m *= form->batch_shape[axis];
    remove_batch_axis(of, axis);
  }
}

static draft transposed(const draft *of) {
  const kiln_gemm_form *form = &of->form;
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
  kiln_gemm_extras extras = {{of->extras.scaling[KILN_GEMM_B], of->extras.scaling[KILN_GEMM_A]},
                             of->extras.groups};
  extras.groups.axis ^= extras.groups.offsets.name && extras.groups.axis < 2;
  return (draft){swapped, extras};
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

/* The first of its strides goes along its last axis if it is `turned`. */
static kiln_gemm_tensor tensor_of(const kiln_operand *tensor, int place, bool turned) {
  return (kiln_gemm_tensor){.name = tensor->name,
                            .place = place,
                            .type = tensor->type,
                            .alignment = kiln_alignment_of(tensor),
                            .strides = {kiln_stride_from_end(tensor, 2 - turned),
                                        kiln_stride_from_end(tensor, 1 + turned)}};
}

static void add_groups(kiln_gemm_groups *groups, const kiln_gemm_parts *parts) {
  groups->axis = parts->tensors[KILN_GEMM_B]->rank == 3 ? 0 : 2;
  groups->offsets = tensor_of(parts->offsets, (int)(parts->offsets - parts->inputs), true);
  if (parts->rows)
    groups->rows = tensor_of(parts->rows, (int)(parts->rows - parts->inputs), true);
  groups->source_rows = parts->tensors[KILN_GEMM_A]->shape[0];
}

uint32_t kiln_gemm_normalise(const kiln_gemm_parts *parts, kiln_gemm_form forms[2],
                             kiln_gemm_extras *extras) {
  const kiln_operand *a = parts->tensors[KILN_GEMM_A], *d = parts->tensors[KILN_GEMM_D];
  const kiln_operand *tensors[TENSORS] = {[KILN_GEMM_ROLES] = parts->scales[KILN_GEMM_A_SCALE],
                                          NULL,
                                          parts->scales[KILN_GEMM_B_SCALE],
                                          parts->scales[KILN_GEMM_B_ZERO]};
  memcpy((void *)tensors, (const void *)parts->tensors, sizeof parts->tensors);
  draft made = {.form = {.m = d->shape[d->rank - 2],
                         .n = d->shape[d->rank - 1],
                         .k = a->shape[a->rank - 1],
                         .m_name = "M",
                         .n_name = "N",
                         .compute = parts->compute,
                         .atomic = parts->atomic,
                         .unscaled = parts->unscaled,
                         .math = parts->math}};
  for (int t = 0; t < TENSORS; t++)
    if (tensors[t])
      *tensor_at(&made, t) = tensor_of(
          tensors[t], t < KILN_GEMM_ROLES ? parts->places[t] : (int)(tensors[t] - parts->inputs),
          belongs_to_b(t));
  for (int side = 0; side < 2; side++)
    for (int axis = 0; axis < 2; axis++)
      made.extras.scaling[side].block[axis] = kiln_max(parts->blocks[side][axis ^ side], 1);
  if (parts->offsets)
    add_groups(&made.extras.groups, parts);
  add_batches(&made, tensors, parts->offsets && made.extras.groups.axis == 0);
  for (int side = 0; side < 2 && !parts->offsets; side++) {
    lengthen_m(&made);
    made = transposed(&made);
  }

  const int first = is_column_major(&made.form);
  const draft both[] = {made, transposed(&made)};
  for (int side = 0; side < 2; side++) {
    forms[side] = both[side ^ first].form;
    forms[side].transposed = &forms[!side];
    if (extras) {
      extras[side] = both[side ^ first].extras;
      forms[side].extras = &extras[side];
    }
  }
  return inputs_that_d_may_be(&made.form);
}
