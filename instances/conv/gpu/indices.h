/* The limits of the GPU kernels whose threads locate each element. */
#ifndef KILN_CONV_GPU_INDICES_H
#define KILN_CONV_GPU_INDICES_H

#include "conv/geometry.h"
#include "conv/planning.h"
#include "gemm/gpu/planning.h"

/* Offsets are also worked out in the padding, and for `spare` positions or taps past the last. */
static inline bool supports_indices(const kiln_conv_form *form, int spare, bool wide,
                                    kiln_why *why) {
  double reach = (double)form->longest_span;
  for (int i = 0; i < KILN_CONV_RANK; i++) {
    const kiln_conv_axis *axis = &form->axis[i];
    KILN_REQUIRE(axis->phases <= TABLED_PHASES || axis->dilation == 1,
                 "with dilation, the stride %" PRId64 " is more than %d", axis->stride,
                 TABLED_PHASES);
    const double beyond = (double)(axis->pad + kiln_max(axis->out * axis->stride - axis->in, 0)) +
                          (double)(axis->filter + spare) * (double)axis->dilation +
                          (double)(axis->stride * (1 + spare));
    KILN_REQUIRE(wide || beyond + (double)axis->in <= MOST_IN_32_BITS / 2.0,
                 "a padded size of %.0f is too large for 32-bit indices",
                 beyond + (double)axis->in);
    int64_t stride = 0;
    for (int role = 0; role < KILN_GEMM_ROLES; role++)
      stride = kiln_max(stride, form->strides[role].spatial[i]);
    reach += beyond * (double)stride;
  }
  KILN_REQUIRE(reach <= (wide ? 0x1p62 : MOST_IN_32_BITS),
               "a tensor and its padding span %.0f elements, too many for %d-bit indices", reach,
               wide ? 64 : 32);
  return true;
}

#endif
