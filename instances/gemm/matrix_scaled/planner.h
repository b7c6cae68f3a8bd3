/* The planner of the matrix-core kernels that take scales. */
#ifndef KILN_GEMM_MATRIX_SCALED_PLANNER_H
#define KILN_GEMM_MATRIX_SCALED_PLANNER_H

#include "gemm/gpu/scaled_planning.h"

/* The choices of the parameters `scales` and `groups`. */
enum { NO_SCALES, OUTER_SCALES, BLOCK_SCALES, GROUP_SCALES };
static const int grouped_axes[] = {NO_AXIS, AXIS_M, BY_TERMS};

/* Groups of rows are always M, and narrow weights are b. */
static inline const kiln_gemm_form *form_of(const kiln_request *request) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = request->form;
  const int grouped = grouped_axis(form);
  const bool swaps = form->tensor[A].type != p->a_type || form->tensor[B].type != p->b_type;
  return grouped == AXIS_M || (grouped != AXIS_N && !swaps) ? form : form->transposed;
}

/* Widening takes a few instructions for each element, and promotion two for each sum. */
static inline gpu_design design_of(const kiln_request *request, design_function *loop) {
  const kiln_params *p = request->params;
  const double widened =
      (double)p->tile.k * ((p->a_type != p->type) * p->tile.m + (p->b_type != p->type) * p->tile.n);
  const double instructions = (p->scales == GROUP_SCALES ? 6 : 4) * widened +
                              (p->scales == BLOCK_SCALES) * 2.0 * p->tile.m * p->tile.n;
  gpu_design design = loop(request);
  design.form = form_of(request);
  design.step_us += instructions / request->machine->instructions_per_us;
  design.step_latency_us += instructions / request->machine->instructions_per_us;
  return design;
}

static inline bool supports_scales(const kiln_gemm_form *form, const kiln_params *p,
                                   kiln_why *why) {
  const bool scaled = has_scaling(form, A) || has_scaling(form, B);
  const bool within = is_scaled_within_sums(form, A) || is_scaled_within_sums(form, B);
  KILN_REQUIRE(p->scales != NO_SCALES || !scaled, "it takes no scales");
  KILN_REQUIRE(p->scales < BLOCK_SCALES || within,
               "it is for scales that vary along K, or go with a zero");
  KILN_REQUIRE(scaled || p->b_type != p->type || kiln_type_is_narrow(p->type) ||
                   grouped_axis(form) != NO_AXIS,
               "it is for narrow types and for scales, and leaves the rest to matrix");
  if (!supports_scale_types(form, A, true, why) || !supports_scale_types(form, B, true, why))
    return false;
  if (p->scales == BLOCK_SCALES)
    return supports_no_zero(form, A, why) && supports_no_zero(form, B, why) &&
           supports_blocks(form, A, DEPTH, p->tile.k, why) &&
           supports_blocks(form, B, DEPTH, p->tile.k, why);
  if (p->scales != GROUP_SCALES)
    return supports_outer_scale(form, A, why) && supports_outer_scale(form, B, why);
  KILN_REQUIRE(kiln_gemm_scaling_of(form, B)->scale.name, "it needs a scale for %s",
               form->tensor[B].name);
  return supports_outer_scale(form, A, why) && supports_blocks(form, B, DEPTH, p->b_vector, why) &&
         (kiln_type_is_integer(p->b_type) || supports_no_zero(form, B, why));
}

/* A gathered row may be any of the operand's. */
static inline bool supports_operands(const gpu_design *design, const kiln_params *p,
                                     kiln_why *why) {
  const kiln_gemm_form *form = design->form;
  KILN_REQUIRE(!kiln_gemm_groups_of(form)->rows.name ||
                   (double)kiln_gemm_groups_of(form)->source_rows *
                               (double)form->tensor[A].strides[OUTER] +
                           (double)(form->k + p->tile.k) * (double)form->tensor[A].strides[DEPTH] <=
                       MOST_IN_32_BITS,
               "%s is too large for 32-bit indices", form->tensor[A].name);
  return supports_loads(design, A, p->a_vector_dim, p->a_vector, false, why) &&
         supports_loads(design, B, p->b_vector_dim, p->b_vector, false, why);
}

static inline bool scaled_supports(const kiln_request *request, design_function *loop,
                                   kiln_why *why) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = form_of(request);
  if (!supports_type(&form->tensor[A], p->a_type, why) ||
      !supports_type(&form->tensor[B], p->b_type, why) ||
      !supports_result_types(form, p->d_type, KILN_F32, why) ||
      !supports_groups(form, grouped_axes[p->groups], why) || !supports_scales(form, p, why))
    return false;
  const gpu_design design = design_of(request, loop);
  return supports_operands(&design, p, why) &&
         supports_grouped_design(request->machine, design, why);
}

static inline double scaled_cost(const kiln_request *request, design_function *loop) {
  const kiln_params *p = request->params;
  kiln_trait(request, "scales", p->scales);
  kiln_trait(request, "groups", p->groups);
  return estimate_groups(request, design_of(request, loop));
}

static inline size_t scaled_workspace(const kiln_request *request, design_function *loop) {
  const gpu_design design = design_of(request, loop);
  return partials_bytes(request->machine, &design);
}

static inline void scaled_schedule(const kiln_request *request, design_function *loop,
                                   kiln_schedule *out) {
  const gpu_design design = design_of(request, loop);
  scaled_args *args = (scaled_args *)out->args;
  fill_scaled_args(request->machine, &design, out, args);
  for (int role = A; role <= B; role++)
    rely_on(out, design.form, role,
            (int)kiln_type_bytes(design.form->tensor[role].type, design.vector[role]));
  add_launches(&design, args->gemm.scheduler.work_tiles, out);
}

static inline void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  bind_scaled_args(request, form_of(request), binding, args);
}

/* Defines KILN_PLANNER from the design_function of a main loop. */
#define SCALED_PLANNER(loop)                                                                       \
  static bool supports(const kiln_request *request, kiln_why *why) {                               \
    return scaled_supports(request, loop, why);                                                    \
  }                                                                                                \
  static double cost(const kiln_request *request) {                                                \
    return scaled_cost(request, loop);                                                             \
  }                                                                                                \
  static size_t workspace(const kiln_request *request) {                                           \
    return scaled_workspace(request, loop);                                                        \
  }                                                                                                \
  static void schedule(const kiln_request *request, kiln_schedule *out) {                          \
    scaled_schedule(request, loop, out);                                                           \
  }                                                                                                \
  const kiln_planner KILN_PLANNER = {.supports = supports,                                         \
                                     .cost = cost,                                                 \
                                     .workspace = workspace,                                       \
                                     .schedule = schedule,                                         \
                                     .bind = bind,                                                 \
                                     .args_bytes = sizeof(scaled_args),                            \
                                     KILN_NEEDS_TYPE(b_type),                                      \
                                     .takes_nibbles = true,                                        \
                                     .takes_scales = true}

#endif
