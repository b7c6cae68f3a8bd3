/* The kernel as a planner sees it. */
#ifndef KILN_GEMM_TILED_DESIGN_H
#define KILN_GEMM_TILED_DESIGN_H

#include "gemm/gpu/planning.h"

/* Of all threads in one step. Reads of shared memory and copies take slots from the FMAs. */
static inline double step_instructions(const kiln_params *p) {
  const double fmas = (double)p->tile.m * p->tile.n * p->tile.k;
  const double per_fma =
      1.0 / (p->thread_tile.m * p->repeats.m) + 1.0 / (p->thread_tile.n * p->repeats.n);
  const double copies =
      p->tile.k * ((double)p->tile.m / p->a_vector + (double)p->tile.n / p->b_vector);
  return fmas * (kiln_type_size(p->sum_type) / 4.0 + per_fma) + (p->exact ? 12 : 16) * copies;
}

static inline gpu_design tiled_design(const kiln_request *request) {
  const kiln_params *p = request->params;
  const kiln_gemm_form *form = request->form;
  const double step_us = step_instructions(p) / request->machine->instructions_per_us;
  return (gpu_design){.form = p->d_vector_dim == AXIS_N ? form : form->transposed,
                      .tile = {p->tile.m, p->tile.n, p->tile.k},
                      .cluster = {1, 1, 1},
                      .threads = p->block,
                      .shared_bytes = p->shared_bytes,
                      .resident = kiln_resident(request, p->resident),
                      .split = p->split,
                      .most_k = most_terms(p->type),
                      .batch_axes = p->batch_axes,
                      .vector = {p->a_vector, p->b_vector},
                      .acc_bytes = kiln_type_size(p->sum_type),
                      .d_vector = p->d_vector,
                      .d_axis = p->d_vector_dim,
                      .step_us = step_us,
                      .step_latency_us = kiln_overlap(0.6, step_us),
                      .tile_us = 1 + p->tile.m * p->tile.n * 1.5e-4,
                      .launch_us = 2};
}

#endif
