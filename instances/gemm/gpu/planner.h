/* The planner of an algorithm that reads its factors through views, a block for each job.
 *
 * Its plan.c defines the three functions below, and then its planner as GPU_PLANNER. */
#ifndef KILN_GEMM_GPU_PLANNER_H
#define KILN_GEMM_GPU_PLANNER_H

#include "gemm/gpu/planning.h"

static gpu_design design_of(const kiln_request *request);
static bool supports(const kiln_request *request, kiln_why *why);
/* The elements in one load of a or b. */
static int vector_of(const kiln_request *request, int role);

static double cost(const kiln_request *request) {
  const gpu_design design = design_of(request);
  describe_layouts(request, design.form);
  kiln_trait(request, "threads", design.threads);
  kiln_trait(request, "shared_bytes", design.shared_bytes);
  kiln_trait(request, "a_vector", vector_of(request, A));
  kiln_trait(request, "b_vector", vector_of(request, B));
  kiln_trait(request, "run", design.run);
  kiln_trait(request, "swapped", design.form != request->form);
  kiln_trait(request, "step_ns", 1e3 * design.step_us);
  return estimate(request, &design);
}

static size_t workspace(const kiln_request *request) {
  const gpu_design design = design_of(request);
  return partials_bytes(request->machine, &design);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const gpu_design design = design_of(request);
  gemm_args *args = (gemm_args *)out->args;
  fill_args(request->machine, &design, out, args);
  for (int role = A; role <= B; role++)
    rely_on(out, design.form, role,
            vector_of(request, role) * kiln_type_size(design.form->tensor[role].type));
  add_launches(&design, args->walk.jobs, out);
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *untyped) {
  gemm_args *args = untyped;
  bind_data(request, design_of(request).form, binding, &args->data);
  args->walk.partials = binding->workspace;
}

#define GPU_PLANNER                                                                                \
  {.supports = supports,                                                                           \
   .cost = cost,                                                                                   \
   .workspace = workspace,                                                                         \
   .schedule = schedule,                                                                           \
   .bind = bind,                                                                                   \
   .args_bytes = sizeof(gemm_args)}

#endif
