/* What the planners that take scales or groups share. */
#ifndef KILN_GEMM_SCALED_PLANNING_H
#define KILN_GEMM_SCALED_PLANNING_H

#include "gemm/groups.h"
#include "gemm/planning.h"
#include "gemm/scaling.h"

static inline int grouped_axis(const kiln_gemm_form *form) {
  return kiln_gemm_groups_of(form)->offsets.name ? kiln_gemm_groups_of(form)->axis : NO_AXIS;
}

static inline bool has_scaling(const kiln_gemm_form *form, int role) {
  return kiln_gemm_scaling_of(form, role)->scale.name ||
         kiln_gemm_scaling_of(form, role)->zero.name;
}

/* Whether an operand's scaling cannot wait until its products are summed. */
static inline bool is_scaled_within_sums(const kiln_gemm_form *form, int role) {
  return kiln_gemm_scaling_of(form, role)->zero.name ||
         kiln_gemm_scaling_of(form, role)->scale.strides[DEPTH] != 0;
}

/* Whether each aligned run of `length` along an axis has one scale and one zero. */
static inline bool supports_blocks(const kiln_gemm_form *form, int role, int axis, int length,
                                   kiln_why *why) {
  const kiln_gemm_scaling *of = kiln_gemm_scaling_of(form, role);
  const bool varies = of->scale.strides[axis] != 0 || of->zero.strides[axis] != 0;
  KILN_REQUIRE(!varies || of->block[axis] % length == 0,
               "%s's blocks have %" PRId64 " elements along %s, which is no multiple of %d",
               form->tensor[role].name, of->block[axis], axis_name(form, role, axis), length);
  return true;
}

static inline bool supports_no_zero(const kiln_gemm_form *form, int role, kiln_why *why) {
  KILN_REQUIRE(!kiln_gemm_scaling_of(form, role)->zero.name, "it takes no %s with these types",
               kiln_gemm_scaling_of(form, role)->zero.name);
  return true;
}

/* Scales that apply to whole sums: by tensor, or by rows or columns of d. */
static inline bool supports_outer_scale(const kiln_gemm_form *form, int role, kiln_why *why) {
  const kiln_gemm_tensor *scale = &kiln_gemm_scaling_of(form, role)->scale;
  KILN_REQUIRE(scale->strides[DEPTH] == 0, "%s varies along K", scale->name);
  return supports_no_zero(form, role, why);
}

/* A tuned GPU instance reads these types at run time. */
static inline bool supports_scale_types(const kiln_gemm_form *form, int role, bool powers,
                                        kiln_why *why) {
  const kiln_gemm_tensor *scale = &kiln_gemm_scaling_of(form, role)->scale,
                         *zero = &kiln_gemm_scaling_of(form, role)->zero;
  KILN_REQUIRE(!scale->name || mixes_freely(scale->type) || (powers && scale->type == KILN_E8M0),
               "%s is %s, not f32, f16 or bf16", scale->name, kiln_type_name(scale->type));
  KILN_REQUIRE(!zero->name || mixes_freely(zero->type), "%s is %s, not f32, f16 or bf16",
               zero->name, kiln_type_name(zero->type));
  return true;
}

static inline bool supports_groups(const kiln_gemm_form *form, int axis, kiln_why *why) {
  KILN_REQUIRE(grouped_axis(form) == axis, "it takes groups of %s",
               axis == BY_TERMS ? "terms, as the weights' gradient has" : "rows");
  return true;
}

/* The elements from the first of a scale or a zero to its last. */
static inline double scale_span(const kiln_gemm_form *form, int role, const kiln_gemm_tensor *of) {
  const bool gathered =
      kiln_gemm_groups_of(form)->rows.name && kiln_gemm_groups_of(form)->axis == role;
  const int64_t sizes[] = {
      gathered ? kiln_gemm_groups_of(form)->source_rows : axis_size(form, role, OUTER), form->k};
  double span = of->name != NULL;
  for (int axis = OUTER; axis <= DEPTH; axis++)
    span += (double)of->strides[axis] *
            (double)(kiln_ceil_div(sizes[axis],
                                   kiln_max(kiln_gemm_scaling_of(form, role)->block[axis], 1)) -
                     1);
  for (int axis = 0; axis < form->batch_rank; axis++)
    span += (double)of->batch_strides[axis] * (double)(form->batch_shape[axis] - 1);
  return span;
}

/* For an estimate: a plain batch that takes as long as the groups are likely to. They are uneven,
 * so on average half of each one's last `tile` is empty. Those with no rows cost nothing. */
static inline kiln_gemm_form typical_batch(const kiln_gemm_form *form, int tile,
                                           kiln_gemm_extras *extras) {
  kiln_gemm_form batch = *form;
  const int axis = grouped_axis(form);
  if (axis == NO_AXIS || form->batches == 0)
    return batch;
  int64_t *size = axis == AXIS_M ? &batch.m : axis == AXIS_N ? &batch.n : &batch.k;
  const int64_t used =
      axis == BY_TERMS ? form->batches : kiln_min(form->batches, kiln_max(*size, 1));
  const int64_t mean = kiln_ceil_div(*size, used);
  const double tiles = fmax(1, (double)mean / tile + (3 * mean > 2 * tile ? 0.5 : 0));
  /* The tiles' fraction goes into the number of products. */
  *size = kiln_min(mean, (int64_t)tiles * tile);
  batch.batches = batch.batch_shape[0] =
      axis == BY_TERMS ? used : llround((double)used * tiles / floor(tiles));
  if (axis == BY_TERMS)
    *size = *size ? llround(tiles) * tile : 0;
  for (int role = A; role <= D; role++)
    batch.tensor[role].batch_strides[0] = 1;
  *extras = (kiln_gemm_extras){.scaling = {form->extras->scaling[A], form->extras->scaling[B]}};
  batch.extras = extras;
  return batch;
}

static inline void fill_scaling(const kiln_gemm_form *form, gemm_scaling scaling[2]) {
  for (int role = A; role <= B; role++) {
    fill_tensor(&kiln_gemm_scaling_of(form, role)->scale, &scaling[role].scale);
    fill_tensor(&kiln_gemm_scaling_of(form, role)->zero, &scaling[role].zero);
    for (int axis = OUTER; axis <= DEPTH; axis++)
      scaling[role].block[axis] =
          kiln_extent_of(kiln_max(kiln_gemm_scaling_of(form, role)->block[axis], 1));
  }
}

static inline gemm_groups groups_of(const kiln_gemm_form *form) {
  const kiln_gemm_groups *of = kiln_gemm_groups_of(form);
  const int64_t sizes[] = {form->m, form->n, form->k};
  return (gemm_groups){.axis = grouped_axis(form),
                       .count = (int)form->batches,
                       .size = (int)sizes[of->axis],
                       .source_rows = (int)kiln_min(of->source_rows, INT32_MAX),
                       .offsets_stride = of->offsets.strides[0],
                       .rows_stride = of->rows.strides[0]};
}

static inline void *input_data(const kiln_gemm_tensor *tensor, const kiln_binding *binding) {
  return tensor->name ? (void *)binding->inputs[tensor->place] : NULL;
}

static inline void bind_scales_and_groups(const kiln_gemm_form *form, const kiln_binding *binding,
                                          gemm_scaling scaling[2], gemm_groups *groups) {
  for (int role = A; role <= B; role++) {
    scaling[role].scale.data = input_data(&kiln_gemm_scaling_of(form, role)->scale, binding);
    scaling[role].zero.data = input_data(&kiln_gemm_scaling_of(form, role)->zero, binding);
  }
  groups->offsets = input_data(&kiln_gemm_groups_of(form)->offsets, binding);
  groups->rows = input_data(&kiln_gemm_groups_of(form)->rows, binding);
}

#endif
