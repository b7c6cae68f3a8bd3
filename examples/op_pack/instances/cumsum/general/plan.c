#include "cumsum/planning.h"

static double cost(const kiln_request *request) {
  const int threads = ((const kiln_params *)request->params)->block_threads;
  return gpu_time(request, threads, threads, 150);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  schedule_rows(request, INT64_MAX, out);
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_rows,
                                   .args_bytes = sizeof(cumsum_args)};
