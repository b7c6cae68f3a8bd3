#include "elementwise/cpu/planning.h"

static double serial(const kiln_request *request) {
  const problem_form *form = request->form;
  return walk_us(request, 2 * arithmetic_of(request) + 8.0 * form->tensors, 128, false);
}

static double cost(const kiln_request *request) {
  describe_problem(request, linear_bytes(request->form, KILN_CACHE_LINE, 64));
  return kiln_cpu_time(request, serial(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  schedule_walk(request, serial(request), out);
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = offsetof(linear_args, tensor),
                                   .tensor_bytes = sizeof(struct linear_tensor)};
