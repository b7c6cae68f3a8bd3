/* The planner of the algorithms with one kernel: single blocks, and inference. */
#include "batchnorm/gpu/cost.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  if (!fits_tiling(request, why))
    return false;
  if (p->per_unit > 0)
    return true;
  KILN_REQUIRE(p->backward ? form->sums : form->measures,
               "the step reduces nothing, and is left to multiblock");
  const int64_t steps = gpu_grid(request).steps;
  KILN_REQUIRE(steps <= MOST_ROUNDS,
               "K = %" PRId64 " takes %" PRId64 " steps, more than one block's %d", form->k.size,
               steps, MOST_ROUNDS);
  return true;
}

static double cost(const kiln_request *request) {
  return estimate(request, false);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const grid cut = gpu_grid(request);
  fill_gpu_args(request, cut, out);
  add_launch(out, 0, cut.tiles * cut.groups);
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = sizeof(batchnorm_args)};
