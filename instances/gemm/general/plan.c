#include "gemm/general/design.h"
#include "gemm/gpu/scaled_planning.h"

/* With scales or groups, a tile's loads are not started ahead. */
static double cost(const kiln_request *request) {
  const kiln_gemm_form *form = request->form;
  const bool plain =
      !has_scaling(form, A) && !has_scaling(form, B) && grouped_axis(form) == NO_AXIS;
  return (plain ? 1 : 3) * estimate_groups(request, general_design(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const gpu_design design = general_design(request);
  scaled_args *args = (scaled_args *)out->args;
  fill_scaled_args(request->machine, &design, out, args);
  out->launches[out->launch_count++] = (kiln_launch){.blocks = args->gemm.scheduler.work_tiles};
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  bind_scaled_args(request, request->form, binding, args);
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = sizeof(scaled_args),
                                   .takes_nibbles = true,
                                   .takes_scales = true};
