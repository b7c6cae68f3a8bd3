#include "algorithms/gemm_skinny.h"
#include "gemm/gpu/planner.h"

typedef gemm_skinny_params params;

static int vector_of(const kiln_request *request, int role) {
  return role == A ? 1 : ((const params *)request->params)->b_vector;
}

static gpu_design design_of(const kiln_request *request) {
  const params *p = request->params;
  const kiln_gemm_form *form = request->form;
  const double patch = p->patch.n * p->patch.k, staged = (double)p->tile.m * p->step;
  const double per_thread =
      patch * (1.3 * p->tile.m * kiln_type_size(p->sum_type) / 4 + 1) + 10 * p->loads + 20;
  const double step_us =
      (per_thread * p->block + 12 * staged) / request->machine->instructions_per_us;
  return (gpu_design){.form = form->m <= form->n ? form : form->transposed,
                      .tile = {p->tile.m, p->tile.n, p->step},
                      .cluster = {1, 1, 1},
                      .threads = p->block,
                      .shared_bytes = p->shared_bytes,
                      .resident = kiln_resident(request, p->resident),
                      .split = p->split,
                      .sum_bytes = kiln_type_size(p->sum_type),
                      .run = 1,
                      .run_axis = AXIS_N,
                      .step_us = step_us,
                      .step_latency_us = kiln_overlap(0.6, step_us),
                      .tile_us = 1 + 0.08 * p->tile.m,
                      .launch_us = 2};
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const params *p = request->params;
  if (!supports_types(request->form, p->type, p->d_type, p->compute, why))
    return false;
  const gpu_design design = design_of(request);
  const bool wide = p->index == GEMM_SKINNY_INDEX_64;
  KILN_REQUIRE(design.form->m <= p->tile.m,
               "the short side, %s = %" PRId64 ", is more than its tile's %d", design.form->m_name,
               design.form->m, p->tile.m);
  return supports_loads(&design, A, NO_AXIS, 1, wide, why) &&
         supports_loads(&design, B, p->b_vector_dim, p->b_vector, wide, why) &&
         supports_design(request->machine, &design, wide, why);
}

const kiln_planner gemm_skinny_planner = GPU_PLANNER;
