/* The planner of the algorithms that split K among groups of blocks. */
#include "batchnorm/gpu/cost.h"

/* Their places in algorithm.lua. The third is `sum` backward, and `merge` in the general forward.
 */
enum { KERNEL_MEASURE, KERNEL_FINISH, KERNEL_SUM, KERNEL_MERGE = KERNEL_SUM };

static bool supports(const kiln_request *request, kiln_why *why) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  if (!fits_tiling(request, why))
    return false;
  const int64_t groups = gpu_grid(request).groups,
                most = (int64_t)MOST_PARTIALS * p->threads.k / p->slice.m;
  KILN_REQUIRE(p->general || groups <= most,
               "K = %" PRId64 " takes %" PRId64 " groups, more than the %" PRId64
               " whose results one block can add accurately",
               form->k.size, groups, most);
  return true;
}

static double cost(const kiln_request *request) {
  return estimate(request, true);
}

static size_t workspace(const kiln_request *request) {
  return workspace_of(request->form, request->params, gpu_grid(request));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const problem_form *form = request->form;
  const kiln_params *p = request->params;
  const grid cut = gpu_grid(request);
  fill_gpu_args(request, cut, out);
  if (form->states > 0) {
    add_launch(out, KERNEL_MERGE, kiln_ceil_div(form->m.size, p->block));
    return;
  }
  if (form->measures)
    add_launch(out, KERNEL_MEASURE, cut.tiles * cut.groups);
  if (form->sums)
    add_launch(out, KERNEL_SUM, cut.tiles * cut.groups);
  add_launch(out, KERNEL_FINISH, cut.tiles * (writes(form) ? cut.groups : 1));
}

const kiln_planner KILN_PLANNER = {.supports = supports,
                                   .cost = cost,
                                   .workspace = workspace,
                                   .schedule = schedule,
                                   .bind = bind_data,
                                   .args_bytes = sizeof(batchnorm_args)};
