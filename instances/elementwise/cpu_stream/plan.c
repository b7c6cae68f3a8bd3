#include "elementwise/cpu/planning.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_params *p = request->params;
  return has_types(request, p->type, p->compute, why);
}

static double serial(const kiln_request *request) {
  const kiln_params *p = request->params;
  return walk_us(request, arithmetic_of(request), p->piece, p->bypass_cache);
}

static double cost(const kiln_request *request) {
  describe_problem(request, linear_bytes(request->form, KILN_CACHE_LINE, 64));
  kiln_trait(request, "bypass_cache", ((const kiln_params *)request->params)->bypass_cache);
  return kiln_cpu_time(request, serial(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  schedule_walk(request, serial(request), out);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = offsetof(linear_args, tensor),
                                   .tensor_bytes = sizeof(struct linear_tensor)};
