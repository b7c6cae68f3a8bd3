/* The general loops, as a planner sees them. */
#ifndef KILN_GEMM_CPU_GENERAL_DESIGN_H
#define KILN_GEMM_CPU_GENERAL_DESIGN_H

#include "gemm/cpu/planner.h"

enum { ROWS = 12 * GENERAL_ROWS, WIDTH = 64, STEP = 96 };

_Static_assert(((ROWS + WIDTH) * (STEP + SKEW) + ROWS * (WIDTH + SKEW)) * sizeof(double) <=
                   GENERAL_SCRATCH_BYTES,
               "a region's scratch fits the stack");

static cpu_design design_of(const kiln_request *request) {
  const kiln_type sum_type = supports_sums(request->form, KILN_F32, NULL) ? KILN_F32 : KILN_F64;
  return (cpu_design){.form = request->form,
                      .sum_type = sum_type,
                      .lanes = lanes_of(request, sum_type),
                      .micro = {GENERAL_ROWS, GENERAL_VECTORS * lanes_of(request, sum_type)},
                      .rows = ROWS,
                      .columns = WIDTH,
                      .width = WIDTH,
                      .depth = STEP,
                      .packs_a = true,
                      .packs_b = true};
}

static double cost(const kiln_request *request) {
  const cpu_design design = design_of(request);
  return cpu_time(request, &design, 0.75);
}

#endif
