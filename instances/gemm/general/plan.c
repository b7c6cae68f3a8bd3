#include "gemm/general/design.h"

static double cost(const kiln_request *request) {
  const gpu_design design = general_design(request);
  return estimate(request, &design);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const gpu_design design = general_design(request);
  gemm_args *args = (gemm_args *)out->args;
  fill_args(request->machine, &design, out, args);
  out->launches[out->launch_count++] = (kiln_launch){.blocks = args->scheduler.work_tiles};
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  bind_data(request, request->form, binding, &((gemm_args *)args)->data);
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = sizeof(gemm_args)};
