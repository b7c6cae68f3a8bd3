/* An operand's scale and zero as kernels take them. Its value is (stored - zero) * scale. */
#ifndef KILN_GEMM_SCALING_H
#define KILN_GEMM_SCALING_H

#include "gemm/args.h"

typedef struct gemm_scaling {
  gemm_tensor scale, zero; /* one that is absent has no data */
  kiln_extent block[2];
} gemm_scaling;

static inline bool is_scaled(const gemm_scaling *of) {
  return of->scale.data || of->zero.data;
}

/* Where in the scale or the zero an element of the operand has its own. */
static inline int64_t scale_offset(const gemm_scaling *of, const gemm_tensor *tensor,
                                   const gemm_batch *batch, kiln_index outer, kiln_index k) {
  return offset_at(tensor, batch, kiln_divide(outer, of->block[OUTER]),
                   kiln_divide(k, of->block[DEPTH]));
}

#endif
