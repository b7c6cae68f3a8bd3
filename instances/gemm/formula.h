/* What becomes of an accumulator: epilogue(alpha * sum + beta * c), in each compute type. */
#ifndef KILN_GEMM_FORMULA_H
#define KILN_GEMM_FORMULA_H

#include "gemm/args.h"
#include "kiln/kernel/convert.h"

/* The epilogue's inputs after the product. */
enum { EXTRA_INPUTS = INPUTS - 1 };

/* An input that is f16 or bf16, by a selection and no branch. */
static inline float widen_half(kiln_type type, uint64_t bits) {
  return type == KILN_F16 ? kiln_decode_f32(KILN_F16, bits) : kiln_decode_f32(KILN_BF16, bits);
}

#define GEMM_PRODUCT(a, b) ((a) * (b))
#define GEMM_SUM(a, b) ((a) + (b))

#define GEMM_FORMULA(type, suffix, product, sum)                                                   \
  static inline type times_alpha_##suffix(const gemm_scalar *scalars, type value) {                \
    return product((type)scalars[KILN_GEMM_ALPHA].suffix, value);                                  \
  }                                                                                                \
  static inline type plus_beta_c_##suffix(const gemm_scalar *scalars, type value, type c) {        \
    return sum(value, product((type)scalars[KILN_GEMM_BETA].suffix, c));                           \
  }                                                                                                \
  static inline type epilogue_##suffix(const gemm_scalar *scalars, const type in[INPUTS]) {        \
    type scalar[KILN_MAX_SCALARS] = {0}, out[OUTPUTS];                                             \
    KILN_FOR (s, SCALARS)                                                                          \
      scalar[s] = scalars[KILN_GEMM_SCALAR + s].suffix;                                            \
    kiln_fn_##suffix(in, scalar, out);                                                             \
    return out[0];                                                                                 \
  }

GEMM_FORMULA(float, f32, GEMM_PRODUCT, GEMM_SUM)
GEMM_FORMULA(double, f64, GEMM_PRODUCT, GEMM_SUM)
GEMM_FORMULA(int64_t, i64, kiln_mul_i64, kiln_add_i64)

#endif
