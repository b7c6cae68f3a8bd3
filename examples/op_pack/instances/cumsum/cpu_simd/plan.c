#include "cumsum/planning.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  return has_packed_rows(request->form, ((const kiln_params *)request->params)->type, why);
}

static double serial_us(const kiln_request *request) {
  return cpu_time(request, 2);
}

static double cost(const kiln_request *request) {
  return kiln_cpu_time(request, serial_us(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  schedule_rows(request, kiln_cpu_threads(request->machine, serial_us(request)), out);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_rows,
                                   .args_bytes = sizeof(cumsum_args)};
