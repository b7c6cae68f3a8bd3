#include "gemm/cpu_general/design.h"

static void schedule(const kiln_request *request, kiln_schedule *out) {
  cpu_schedule(request, general_design(request), out);
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  cpu_bind(request, request->form, binding, args);
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = general_time,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = sizeof(cpu_args),
                                   .takes_nibbles = true,
                                   .takes_scales = true};
