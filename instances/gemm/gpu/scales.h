/* How tuned kernels read scales, whose types they know only at run time. */
#ifndef KILN_GEMM_GPU_SCALES_H
#define KILN_GEMM_GPU_SCALES_H

#include "gemm/formula.h"
#include "gemm/groups.h"
#include "gemm/scaling.h"

/* The planner has checked that it is f32, f16, bf16 or e8m0. */
static inline int scale_size(kiln_type type) {
  return type == KILN_F32 ? 4 : type == KILN_E8M0 ? 1 : 2;
}

/* Its bits can be loaded well before they are decoded. */
static inline uint32_t load_scale_bits(const gemm_tensor *from, int64_t offset) {
  return (uint32_t)kiln_load_bits(from->data, scale_size(from->type), offset);
}

static inline float decode_power(uint32_t bits) {
  return kiln_as_f32(bits << 23 | (uint32_t)(bits == 0 || bits == 255) << 22);
}

static inline float decode_scale(kiln_type type, uint32_t bits) {
  return type == KILN_F32    ? kiln_as_f32(bits)
         : type == KILN_E8M0 ? decode_power(bits)
                             : widen_half(type, bits);
}

/* The row of an operand whose scale a row of the product takes. One that is past the edge, or that
 * reads zeros, may take any. `groups` may be NULL. */
static inline kiln_index scaled_row(const gemm_data *data, const gemm_groups *groups, int role,
                                    kiln_index row) {
  const kiln_index within = kiln_min(row, (kiln_index)data->size[role] - 1);
  return groups ? source_row(groups, role, within) : within;
}

/* The bits of a scale that does not vary along K. They are 0 for a row that reads zeros. */
KILN_GLUE uint32_t load_outer_scale(const gemm_data *data, const gemm_scaling *by,
                                    const gemm_groups *groups, int role, const gemm_batch *batch,
                                    kiln_index row) {
  if (!by->scale.data)
    return 0;
  const kiln_index source = scaled_row(data, groups, role, row);
  return groups && source < 0
             ? 0
             : load_scale_bits(&by->scale, scale_offset(by, &by->scale, batch, source, 0));
}

#endif
