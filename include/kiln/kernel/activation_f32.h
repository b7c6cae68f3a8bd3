/* Activations and their derivatives in f32, to a few ulps over their whole range.
 *
 * Each works on a = |x|, from the tail that falls towards 0, so nothing cancels: for example,
 * silu(x) = max(x, 0) - a sigmoid(-a). The tail's exponential would magnify the rounding of its
 * argument up to 100 times, so that argument is carried in two parts. The exponential is scaled up
 * by 2^64, so that a subnormal result is rounded only by the last operation. */
#ifndef KILN_KERNEL_ACTIVATION_F32_H
#define KILN_KERNEL_ACTIVATION_F32_H

#include "kiln/kernel/math_f32.h"

/* Adding it rounds a float to an integer n, and leaves n + 64 in the low bits. */
#define KILN_EXP2_SHIFT (0x1.8p23F + 64)

/* 2^(64 + n + fraction), where shifted = n + KILN_EXP2_SHIFT, n > -190 and |fraction| <= 0.5. */
static inline float kiln_exp2_scaled(float shifted, float fraction) {
#if KILN_ON_GPU
  const float power = kiln_exp2_normal(fraction);
#else
  const float power = 1 + kiln_expm1_near_zero(fraction * KILN_LN2);
#endif
  return kiln_as_f32(kiln_bits_f32(power) + (kiln_bits_f32(shifted) << 23));
}

/* 2^64 exp(-a), for a up to 112. */
static inline float kiln_exp_tail(float a) {
  const float shifted = kiln_fma_f32(a, -KILN_LOG2_E, KILN_EXP2_SHIFT);
  const float fraction = kiln_fma_f32(a, -KILN_LOG2_E, KILN_EXP2_SHIFT - shifted);
  return kiln_exp2_scaled(shifted, fraction - a * 0x1.4ae0cp-26F);
}

/* 2^64 exp(-a^2 / 2), for a up to 15, but for the rounding of log2(e), which the fits take in. */
static inline float kiln_gaussian_tail(float a) {
  const float square = a * a, rest = kiln_fma_f32(a, a, -square), rate = -KILN_LOG2_E / 2;
  const float shifted = kiln_fma_f32(square, rate, KILN_EXP2_SHIFT);
  const float fraction = kiln_fma_f32(square, rate, KILN_EXP2_SHIFT - shifted);
  return kiln_exp2_scaled(shifted, fraction + rest * rate);
}

static inline float kiln_sigmoid_f32(float x) {
  const float tail = kiln_exp_tail(kiln_min_f32(110, __builtin_fabsf(x)));
  const float result = (x < 0 ? tail : 0x1p64F) * kiln_reciprocal_normal(0x1p64F + tail);
  return __builtin_isnan(x) ? x : result;
}

static inline float kiln_silu_f32(float x) {
  const float a = kiln_min_f32(110, __builtin_fabsf(x)), tail = kiln_exp_tail(a);
  return kiln_max_f32(0, x) - a * tail * kiln_reciprocal_normal(0x1p64F + tail);
}

/* The normal distribution's tail is its density over a + p / q, where p / q is a minimax fit. In
 * this form most of the rounding of q cancels. */
static inline float kiln_gelu_f32(float x) {
  const float p_terms[] = {0.99532485F, 9.367435F, 37.14799F, 80.42424F};
  const float q_terms[] = {1, 9.281453F, 40.082954F, 92.465004F, 100.79739F};
  const float a = kiln_min_f32(15, __builtin_fabsf(x));
  float p = 0, q = 0;
  KILN_HORNER(p, a, p_terms);
  KILN_HORNER(q, a, q_terms);
  const float ratio = 0.3989401F * 0x1p-64F * q * kiln_reciprocal_normal(a * q + p);
  return kiln_max_f32(0, x) - a * kiln_gaussian_tail(a) * ratio;
}

/* x sigmoid(2u), with u = sqrt(2 / pi) (x + 0.044715 x^3). In base 2, -2u is -c a (k + a^2). The
 * first part of k is short, so that k - sum is exact. */
static inline float kiln_gelu_tanh_f32(float x) {
  const float c = -0x1.a5a7dp-4F, c_rest = 0x1.151aaep-29F;
  const float k = 0x1.65d24p4F, k_rest = 0x1.edd9eep-16F;
  const float a = kiln_min_f32(11, __builtin_fabsf(x));
  const float sum = kiln_fma_f32(a, a, k), sum_rest = kiln_fma_f32(a, a, k - sum) + k_rest;
  const float line = a * c, line_rest = kiln_fma_f32(a, c, -line) + a * c_rest;
  const float shifted = kiln_fma_f32(line, sum, KILN_EXP2_SHIFT);
  const float fraction = kiln_fma_f32(line, sum, KILN_EXP2_SHIFT - shifted);
  const float tail = kiln_exp2_scaled(shifted, fraction + line_rest * sum + line * sum_rest);
  return kiln_max_f32(0, x) - a * tail * kiln_reciprocal_normal(0x1p64F + tail);
}

/* Both derivatives have f(x) = 1 - f(-x), and a zero below 0, near which they work from the
 * distance to it. At -a, this one is e (1 - a + e) / (1 + e)^2, with e = exp(-a). */
static inline float kiln_dsilu_f32(float x) {
  const float a = kiln_min_f32(112, __builtin_fabsf(x));
  const float tail = kiln_exp_tail(a), e = tail * 0x1p-64F;
  const float to_zero = 0x1.474974p0F - a - 0x1.bdf6fap-27F;
  const float near = to_zero + 0x1.1d25dp-2F * kiln_expm1_near_zero(to_zero);
  const float factor = __builtin_fabsf(to_zero) < 0.5F ? near : 1 - a + e;
  const float slope = tail * factor * (kiln_reciprocal_normal(1 + e * (2 + e)) * 0x1p-64F);
  return x < 0 ? slope : 1 - slope;
}

static inline float kiln_dgelu_f32(float x) {
  const float p_terms[] = {0.2999647F * 0x1p-64F, 2.2703881F * 0x1p-64F, 7.023081F * 0x1p-64F,
                           9.202502F * 0x1p-64F};
  const float q_terms[] = {1, 8.146064F, 28.606161F, 49.340317F, 34.57786F};
  const float a = kiln_min_f32(15, __builtin_fabsf(x));
  const float to_zero = 0x1.80ead2p-1F - a - 0x1.a03fd4p-27F;
  float p = 0, q = 0;
  KILN_HORNER(p, a, p_terms);
  KILN_HORNER(q, a, q_terms);
  const float ratio = 0.39893943F * 0x1p-64F + p * kiln_reciprocal_normal(q);
  const float slope = to_zero * kiln_gaussian_tail(a) * ratio;
  return x < 0 ? slope : 1 - slope;
}

#endif
