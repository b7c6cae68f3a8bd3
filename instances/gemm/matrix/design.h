/* The kernel as a planner sees it. The including file defines `params`. */
#ifndef KILN_GEMM_MATRIX_DESIGN_H
#define KILN_GEMM_MATRIX_DESIGN_H

#include "gemm/gpu/planning.h"

static int vector_of(const kiln_request *request, int role) {
  const params *p = request->params;
  return role == A ? p->a_vector : p->b_vector;
}

static double step_time(const kiln_machine *machine, const params *p) {
  const int size = kiln_type_size(p->type);
  /* f32 and f64 run at about twice the rate of the ordinary units' f64. */
  const double rate =
      size <= 2 ? 0.55 * machine->matrix_per_us * 2 / size : 0.8 * machine->instructions_per_us;
  const double loads =
      p->tile.k * ((double)p->tile.m / p->a_vector + (double)p->tile.n / p->b_vector);
  const double fragments =
      (double)p->tile.k * size * (p->tile.m * p->waves.n + p->tile.n * p->waves.m);
  return kiln_overlap((double)p->tile.m * p->tile.n * p->tile.k / rate,
                      (24 * loads + fragments) / machine->instructions_per_us);
}

static gpu_design design_of(const kiln_request *request) {
  const params *p = request->params;
  const double step_us = step_time(request->machine, p);
  return (gpu_design){.form = request->form,
                      .tile = {p->tile.m, p->tile.n, p->tile.k},
                      .cluster = {1, 1, 1},
                      .threads = p->block,
                      .shared_bytes = p->shared_bytes,
                      .resident = kiln_resident(request, p->resident),
                      .split = p->split,
                      .sum_bytes = kiln_type_size(p->sum_type),
                      .run = kiln_type_size(p->d_type) == 2 ? 8 : 4,
                      .run_axis = AXIS_N,
                      .step_us = step_us,
                      .step_latency_us = kiln_overlap(0.8 / (p->stages - 1), 1.2 * step_us),
                      .tile_us = 1.5 + p->tile.m * p->tile.n * 1.5e-4,
                      .launch_us = 2};
}

#endif
