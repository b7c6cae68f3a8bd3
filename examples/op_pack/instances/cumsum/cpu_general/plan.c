#include "cumsum/planning.h"

/* Each addition waits for the one before. */
static double serial_us(const kiln_request *request) {
  return cpu_time(request, 8);
}

static double cost(const kiln_request *request) {
  return kiln_cpu_time(request, serial_us(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  schedule_rows(request, kiln_cpu_threads(request->machine, serial_us(request)), out);
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_rows,
                                   .args_bytes = sizeof(cumsum_args)};
