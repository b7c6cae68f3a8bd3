/* The general kernel, as a planner sees it. */
#ifndef KILN_GEMM_GENERAL_DESIGN_H
#define KILN_GEMM_GENERAL_DESIGN_H

#include "gemm/general/tile.h"
#include "gemm/gpu/planning.h"

static inline gpu_design general_design(const kiln_request *request) {
  return (gpu_design){.form = request->form,
                      .tile = {TILE, TILE, TILE_K},
                      .cluster = {1, 1, 1},
                      .most_k = INT64_MAX,
                      .threads = THREADS_SIDE * THREADS_SIDE,
                      .resident = kiln_resident(request, 3),
                      .d_vector = 1,
                      .d_axis = AXIS_N,
                      .step_us = 5.0 * TILE * TILE * TILE_K / request->machine->instructions_per_us,
                      .step_latency_us = 2,
                      .tile_us = 10,
                      .launch_us = 2};
}

#endif
