/* The kernel as a planner sees it. The constants are fitted to the picks on an H200. */
#ifndef KILN_GEMM_AMPERE_DESIGN_H
#define KILN_GEMM_AMPERE_DESIGN_H

#include "gemm/matrix/design.h"

/* The MMAs hide most of the reads of shared memory, and less of the copies into it. */
static inline double ampere_step_time(const kiln_machine *machine, const kiln_params *p) {
  const double barrier_us = 0.08, row_bytes = p->tile.k * kiln_type_size(p->type);
  const double multiplying = row_bytes / 2 * p->tile.m * p->tile.n / (0.9 * machine->matrix_per_us);
  const double copied = row_bytes * (p->tile.m + p->tile.n);
  const double read = row_bytes * (p->tile.m * p->waves.n + p->tile.n * p->waves.m);
  return multiplying + (0.32 * copied + 0.04 * read) / machine->instructions_per_us + barrier_us;
}

static inline gpu_design ampere_design(const kiln_request *request) {
  const kiln_params *p = request->params;
  gpu_design design = matrix_design(request);
  design.keeps_rows = true;
  design.step_us = ampere_step_time(request->machine, p);
  design.step_latency_us =
      kiln_overlap(0.4 / (p->stages - 1), design.step_us * (1 + 0.1 / (p->waves.m * p->waves.n)));
  design.tile_us = 2 + p->tile.m * p->tile.n * 8e-5;
  return design;
}

#endif
