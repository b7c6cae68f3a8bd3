/* The general kernel, as a planner sees it. */
#ifndef KILN_GEMM_GENERAL_DESIGN_H
#define KILN_GEMM_GENERAL_DESIGN_H

#include "gemm/general/geometry.h"

#include "gemm/gpu/planning.h"

static inline gpu_design design_of(const kiln_request *request) {
  return (gpu_design){.form = request->form,
                      .tile = {TILE, TILE, STEP},
                      .cluster = {1, 1, 1},
                      .threads = SIDE * SIDE,
                      .resident = kiln_resident(request, 3),
                      .run = 1,
                      .run_axis = AXIS_N,
                      .step_us = 5.0 * TILE * TILE * STEP / request->machine->instructions_per_us,
                      .step_latency_us = 2,
                      .tile_us = 10,
                      .launch_us = 2};
}

#endif
