/* The planner of the kernels whose threads gather the windows. */
#ifndef KILN_CONV_GPU_PLANNER_H
#define KILN_CONV_GPU_PLANNER_H

#include "conv/gpu/args.h"
#include "conv/gpu/indices.h"
#include "conv/reorder/planning.h"

/* The problem as the kernel sees it, after the copies. */
typedef struct gathering {
  reordered plan;
  gpu_design design;
} gathering;

/* The stride along the axis of an operand that the instance's threads go along. */
static inline int64_t reading_stride(const kiln_conv_form *form, const kiln_params *p, int role) {
  const kiln_conv_strides *of = &form->strides[role];
  const bool along_k = (role == A ? p->a_vector_dim : p->b_vector_dim) == DEPTH;
  const bool weight = form->direction == KILN_CONV_WEIGHT;
  if (role == A ? along_k == weight : along_k && weight)
    return of->spatial[0];
  return role == B && along_k ? of->tap_channel : of->channel;
}

/* An instance that reads by vectors has whatever does not fit them copied. */
static inline void gathering_for(const kiln_request *request, design_function *design_of,
                                 gathering *out) {
  const kiln_params *p = request->params;
  const kiln_conv_form *form = request->form;
  const int size = kiln_type_size(p->type);
  /* A copy's vectors have at least 8 bytes. */
  const int a = p->a_vector > 1 ? (int)kiln_max(p->a_vector, 8 / size) : 1,
            b = p->b_vector > 1 ? (int)kiln_max(p->b_vector, 8 / size) : 1;
  const bool forward = form->direction == KILN_CONV_FORWARD,
             data = form->direction == KILN_CONV_DATA;
  const bool result = a > 1 && form->direction != KILN_CONV_WEIGHT && form->strides[D].channel > 1;
  const demands wanted = {.channels = forward ? (int)kiln_max(a, b)
                                      : data  ? b
                                              : a,
                          .filters = forward ? (result ? 16 / kiln_type_size(p->d_type) : 1)
                                     : data  ? a
                                             : b,
                          .filter_line = 1,
                          .copied = {a > 1 && !is_channels_last(form, A, p->a_vector * size),
                                     b > 1 && !is_channels_last(form, B, p->b_vector * size),
                                     result}};
  (a > 1 ? reorder_form_or_patches : reorder_form)(form, &wanted, &out->plan);
  kiln_request inner = *request;
  inner.form = &out->plan.form;
  out->design = design_of(&inner);
}

static inline bool gather_supports(const kiln_request *request, design_function *design_of,
                                   kiln_why *why) {
  const kiln_params *p = request->params;
  const kiln_conv_form *form = request->form;
  if (!supports_types(&form->gemm, p->type, p->d_type, p->compute, why) ||
      !supports_axes(form, p->axes, why))
    return false;
  gathering of;
  gathering_for(request, design_of, &of);
  const bool wide = p->index != 0;
  return supports_copies(&of.plan, why) && supports_indices(&of.plan.form, 0, wide, why) &&
         supports_design(request->machine, &of.design, wide, why);
}

/* A load costs more instructions than a plain GEMM's, and more again if its neighbours are far. */
static inline double gather_cost(const kiln_request *request, design_function *design_of) {
  const kiln_machine *machine = request->machine;
  gathering of;
  gathering_for(request, design_of, &of);
  gpu_design *design = &of.design;
  for (int role = A; role <= B; role++) {
    const int64_t stride = reading_stride(&of.plan.form, request->params, role);
    const double each = design->keeps_rows ? (role == A ? 30 : 3)
                                           : (role == A ? 20 : 6) + 2 * fmin((double)stride, 24);
    const double more_us = each * design->tile[role] * design->tile[AXIS_K] / design->vector[role] /
                           machine->instructions_per_us;
    design->step_us += more_us;
    design->step_latency_us += more_us;
  }
  const kiln_params *p = request->params;
  kiln_trait(request, "a_vector", p->a_vector);
  kiln_trait(request, "b_vector", p->b_vector);
  kiln_trait(request, "a_stride", (double)reading_stride(&of.plan.form, p, A));
  kiln_trait(request, "b_stride", (double)reading_stride(&of.plan.form, p, B));
  kiln_trait(request, "d_alignment", (double)kiln_min(pixel_alignment(&of.plan.form, D), 32));
  kiln_trait(request, "d_stride", (double)of.plan.form.strides[D].channel);
  kiln_trait(request, "threads", design->threads);
  kiln_trait(request, "axes", p->axes);
  kiln_trait(request, "wide_index", p->index);
  return time_with_copies(request, &of.plan, estimate(request, design));
}

static inline size_t gather_workspace(const kiln_request *request, design_function *design_of) {
  gathering of;
  gathering_for(request, design_of, &of);
  return copies_bytes(&of.plan) + partials_bytes(request->machine, &of.design);
}

static inline void gather_schedule(const kiln_request *request, design_function *design_of,
                                   kiln_schedule *out) {
  gathering of;
  gathering_for(request, design_of, &of);
  const kiln_conv_form *form = &of.plan.form;
  conv_args *args = (conv_args *)out->args;
  begin_copies(&of.plan, of.design.threads, out, &args->reorders);
  fill_args(request->machine, &of.design, out, &args->gemm);
  args->geometry = geometry_of(form);
  for (int role = 0; role < KILN_GEMM_ROLES; role++) {
    gemm_tensor *tensor = &args->gemm.data.tensor[role];
    const int width = role <= B ? of.design.vector[role] : of.design.d_vector;
    const int bytes = (int)kiln_min(16, width * kiln_type_size(tensor->type));
    tensor->strides[AXIS_N] = form->strides[role].channel;
    tensor->vectorised =
        role > B && tensor->strides[AXIS_N] == 1 && pixel_alignment(form, role) >= bytes;
    if (role <= B || tensor->vectorised)
      rely_on(out, &form->gemm, role, bytes);
  }
  add_launches(&of.design, args->gemm.scheduler.work_tiles, out);
  end_copies(&of.plan, of.design.threads, out, &args->reorders);
}

static inline void gather_bind(const kiln_request *request, const kiln_binding *binding,
                               void *untyped) {
  conv_args *args = untyped;
  bind_data(request, request->form, binding, &args->gemm.data);
  args->gemm.partials.data = bind_copies(&args->reorders, binding->workspace, &args->gemm.data);
}

/* Defines KILN_PLANNER from the design_function of one of GEMM's algorithms. */
#define CONV_PLANNER(design_of)                                                                    \
  static bool supports(const kiln_request *request, kiln_why *why) {                               \
    return gather_supports(request, design_of, why);                                               \
  }                                                                                                \
  static double cost(const kiln_request *request) {                                                \
    return gather_cost(request, design_of);                                                        \
  }                                                                                                \
  static size_t workspace(const kiln_request *request) {                                           \
    return gather_workspace(request, design_of);                                                   \
  }                                                                                                \
  static void schedule(const kiln_request *request, kiln_schedule *out) {                          \
    gather_schedule(request, design_of, out);                                                      \
  }                                                                                                \
  const kiln_planner KILN_PLANNER = {.supports = supports,                                         \
                                     .cost = cost,                                                 \
                                     .workspace = workspace,                                       \
                                     .schedule = schedule,                                         \
                                     .bind = gather_bind,                                          \
                                     .args_bytes = sizeof(conv_args),                              \
                                     KILN_NEEDS_TYPE(type)}

#endif
