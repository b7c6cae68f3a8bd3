/* The planner of an algorithm whose threads load only whole vectors of 16 bytes. An operand that
 * does not have them is first copied, which costs far less than loading it by elements. */
#ifndef KILN_GEMM_GPU_REALIGNING_PLANNER_H
#define KILN_GEMM_GPU_REALIGNING_PLANNER_H

#include "gemm/gpu/planner.h"
#include "gemm/gpu/realigning.h"

static inline int axis_of(const kiln_params *p, int role) {
  return role == A ? p->a_vector_dim : p->b_vector_dim;
}

static inline double realigned_bytes(const kiln_params *p, const gpu_design *design, int role) {
  const int axis = axis_of(p, role);
  return supports_loads(design, role, axis, design->vector[role], false, NULL)
             ? 0
             : realigned_size(design->form, role, axis);
}

static inline double copied_bytes(const kiln_params *p, const gpu_design *design) {
  return realigned_bytes(p, design, A) + realigned_bytes(p, design, B);
}

static inline bool supports_operand(const kiln_params *p, const gpu_design *design, int role,
                                    kiln_why *why) {
  const kiln_gemm_form *form = design->form;
  const int axis = axis_of(p, role), size = kiln_type_size(p->type);
  const char *name = form->tensor[role].name;
  const double bytes = realigned_bytes(p, design, role);
  /* 16-bit types have instances for every order. For the others, the copy also transposes. */
  KILN_REQUIRE(bytes == 0 || size != 2 || nearest_axis(form, role) == axis,
               "%s is nearest along %s, not %s", name, axis_name(form, role, !axis),
               axis_name(form, role, axis));
  /* Offsets are worked out for the whole of an edge's tile. */
  const double lines =
      (double)axis_size(form, role, !axis) + design->tile[axis == DEPTH ? role : AXIS_K] + 1;
  const double reach = lines * (double)realigned_line_bytes(form, role, axis) / size +
                       design->tile[axis == DEPTH ? AXIS_K : role];
  KILN_REQUIRE(
      bytes == 0 || (bytes / 16 <= MOST_IN_32_BITS && reach <= MOST_IN_32_BITS),
      "%s must be copied into whole vectors, and its %.0f bytes are too many for 32-bit indices",
      name, bytes);
  return true;
}

static inline bool realigning_supports(const kiln_request *request, design_function *design_of,
                                       kiln_why *why) {
  const kiln_params *p = request->params;
  if (!supports_types(request->form, p->type, p->d_type, p->compute, why))
    return false;
  const gpu_design design = design_of(request);
  return supports_operand(p, &design, A, why) && supports_operand(p, &design, B, why) &&
         supports_design(request->machine, &design, false, why);
}

static inline void read_from_copy(const kiln_gemm_form *form, int role, int axis,
                                  gemm_tensor *tensor) {
  int64_t stride = realigned_line_bytes(form, role, axis) / kiln_type_size(tensor->type);
  tensor->strides[axis] = 1;
  tensor->strides[!axis] = stride;
  stride *= axis_size(form, role, !axis);
  for (int i = 0; i < KILN_GEMM_BATCH_RANK; i++) {
    tensor->batch_strides[i] = tensor->batch_strides[i] ? stride : 0;
    stride *= matrices_of(form, role, i);
  }
}

static inline void realigning_schedule(const kiln_request *request, gpu_design design,
                                       kiln_schedule *out) {
  const kiln_params *p = request->params;
  realigned_args *args = (realigned_args *)out->args;
  fill_args(request->machine, &design, out, &args->gemm);
  args->given = args->gemm.data;
  for (int role = A; role <= B; role++) {
    const int axis = axis_of(p, role);
    args->realign[role] =
        realignment_of(design.form, role, axis, realigned_bytes(p, &design, role));
    if (args->realign[role].vectors)
      read_from_copy(design.form, role, axis, &args->gemm.data.tensor[role]);
    else
      rely_on(out, design.form, role, 16);
  }
  add_realign_launch(request->machine, design.threads, args->realign, out);
  add_launches(&design, args->gemm.scheduler.work_tiles, out);
}

static inline void realigning_bind(const kiln_request *request, const kiln_binding *binding,
                                   void *untyped) {
  realigned_args *args = untyped;
  bind_data(request, request->form, binding, &args->gemm.data);
  args->gemm.partials.data = place_realigned(args->realign, binding->workspace);
  for (int role = A; role <= B; role++) {
    args->given.tensor[role].data = args->gemm.data.tensor[role].data;
    if (args->realign[role].vectors)
      args->gemm.data.tensor[role].data = args->realign[role].to;
  }
}

/* Defines KILN_PLANNER from a design_function. */
#define REALIGNING_PLANNER(design_of)                                                              \
  static bool supports(const kiln_request *request, kiln_why *why) {                               \
    return realigning_supports(request, design_of, why);                                           \
  }                                                                                                \
  static double cost(const kiln_request *request) {                                                \
    const gpu_design design = design_of(request);                                                  \
    return plain_cost(request, design) +                                                           \
           realigning_time(request->machine, copied_bytes(request->params, &design));              \
  }                                                                                                \
  static size_t workspace(const kiln_request *request) {                                           \
    const gpu_design design = design_of(request);                                                  \
    return realigned_workspace(copied_bytes(request->params, &design)) +                           \
           partials_bytes(request->machine, &design);                                              \
  }                                                                                                \
  static void schedule(const kiln_request *request, kiln_schedule *out) {                          \
    realigning_schedule(request, design_of(request), out);                                         \
  }                                                                                                \
  const kiln_planner KILN_PLANNER = {.supports = supports,                                         \
                                     .cost = cost,                                                 \
                                     .workspace = workspace,                                       \
                                     .schedule = schedule,                                         \
                                     .bind = realigning_bind,                                      \
                                     .args_bytes = sizeof(realigned_args),                         \
                                     KILN_NEEDS_TYPE(type)}

#endif
