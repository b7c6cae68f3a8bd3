#include "gemm/gpu/planner.h"

static gpu_design skinny_design(const kiln_request *request) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = request->form;
  const double patch = p->patch.n * p->patch.k, staged = (double)p->tile.m * p->step;
  const double per_thread =
      patch * (1.3 * p->tile.m * kiln_type_size(p->sum_type) / 4 + 1) + 10 * p->loads + 20;
  const double step_us =
      (per_thread * p->block + 12 * staged) / request->machine->instructions_per_us;
  /* Each thread along K has its own floats. Integers must also fit once they are added up. */
  return (gpu_design){.form = form->m <= form->n ? form : form->transposed,
                      .tile = {p->tile.m, p->tile.n, p->step},
                      .cluster = {1, 1, 1},
                      .threads = p->block,
                      .shared_bytes = p->shared_bytes,
                      .resident = kiln_resident(request, p->resident),
                      .split = p->split,
                      .most_k = most_terms(p->type) *
                                (p->sum_type == KILN_F32 ? p->step / p->patch.k : 1),
                      .batch_axes = p->batch_axes,
                      .vector = {1, p->b_vector},
                      .acc_bytes = kiln_type_size(p->sum_type),
                      .d_vector = p->d_vector,
                      .d_axis = AXIS_N,
                      .step_us = step_us,
                      .step_latency_us = kiln_overlap(0.6, step_us),
                      .tile_us = 1 + 0.08 * p->tile.m,
                      .launch_us = 2};
}

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_params *p = request->params;
  if (!supports_types(request->form, p->type, p->d_type, p->compute, why))
    return false;
  const gpu_design design = skinny_design(request);
  const bool wide = p->index != 0;
  KILN_REQUIRE(design.form->m <= p->tile.m,
               "the short side, %s = %" PRId64 ", is more than its tile's %d", design.form->m_name,
               design.form->m, p->tile.m);
  return supports_loads(&design, A, NO_AXIS, 1, wide, why) &&
         supports_loads(&design, B, p->b_vector_dim, p->b_vector, wide, why) &&
         supports_design(request->machine, &design, wide, why);
}

GEMM_PLANNER(skinny_design, supports);
