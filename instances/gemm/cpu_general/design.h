/* The general loops, as a planner sees them. */
#ifndef KILN_GEMM_CPU_GENERAL_DESIGN_H
#define KILN_GEMM_CPU_GENERAL_DESIGN_H

#include "gemm/cpu/planning.h"

/* A region has as many rows as fit the scratch on the stack, beside one block of b. */
static inline cpu_design general_design(const kiln_request *request) {
  const kiln_gemm_form *form = request->form;
  const bool in_f32 = accumulator_type(form) == KILN_F32;
  const kiln_type type = in_f32 ? KILN_F32 : KILN_F64;
  const int64_t size = kiln_type_size(type), columns = 256 / size, depth = in_f32 ? 48 : 32;
  cpu_design design = {.form = form,
                       .acc_type = type,
                       .lanes = lanes_of(request, type),
                       .micro = {GENERAL_ROWS, GENERAL_VECTORS * lanes_of(request, type)},
                       .columns = columns,
                       .block_n = columns,
                       .block_k = depth,
                       .run_blocks = RUN_BLOCKS,
                       .packs_a = true,
                       .packs_b = true};
  const int64_t total_bytes = in_f32 && form->k > RUN_BLOCKS * depth ? sizeof(double) : 0;
  const int64_t row_bytes =
      (depth + SKEW) * size + accumulator_pitch(columns) * (size + total_bytes);
  design.rows = (GENERAL_SCRATCH_BYTES - packed_b_bytes(&design, columns, depth)) / row_bytes;
  return design;
}

static inline double general_time(const kiln_request *request) {
  const cpu_design design = general_design(request);
  return cpu_time(request, &design, 0.6);
}

#endif
