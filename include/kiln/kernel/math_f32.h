/* Fused functions' operations in f32: free of branches, so that waves stay together and CPU loops
 * vectorise. Polynomials are minimax fits. Error bounds are in docs/types.md. */
#ifndef KILN_KERNEL_MATH_F32_H
#define KILN_KERNEL_MATH_F32_H

#include "kiln/kernel/math_f64.h"

#define KILN_LOG2_E 0x1.715476p0F
#define KILN_LN2 0x1.62e43p-1F

static inline float kiln_abs_f32(float x) {
  return __builtin_fabsf(x);
}

/* min and max pass NaN on, as NumPy and PyTorch do. NVIDIA has one instruction for each. */
static inline float kiln_min_f32(float a, float b) {
#ifdef __NVPTX__
  return __builtin_elementwise_minimum(a, b);
#else
  return a < b || __builtin_isnan(a) ? a : b;
#endif
}

static inline float kiln_max_f32(float a, float b) {
#ifdef __NVPTX__
  return __builtin_elementwise_maximum(a, b);
#else
  return a > b || __builtin_isnan(a) ? a : b;
#endif
}

static inline float kiln_floor_f32(float x) {
  return __builtin_floorf(x);
}

static inline float kiln_ceil_f32(float x) {
  return __builtin_ceilf(x);
}

static inline float kiln_round_f32(float x) {
  return __builtin_rintf(x);
}

static inline float kiln_sqrt_f32(float x) {
  return __builtin_sqrtf(x);
}

/* 1 / sqrt(x), to 2 ulps. */
static inline float kiln_rsqrt_f32(float x) {
#ifdef __NVPTX__
  return __nvvm_rsqrt_approx_f(x);
#else
  return 1 / __builtin_sqrtf(x);
#endif
}

/* a b + c with an exact product. A CPU with no such instruction has room for the product in f64. */
static inline float kiln_fma_f32(float a, float b, float c) {
#if KILN_ON_GPU || defined(__FMA__) || defined(__aarch64__)
  return __builtin_fmaf(a, b, c);
#else
  return (float)((double)a * b + c);
#endif
}

/* exp(r) - 1 for |r| <= 0.5. */
static inline float kiln_expm1_near_zero(float r) {
  const float terms[] = {0.000198498092F, 0.00139961764F, 0.00833357871F,
                         0.0416653603F,   0.166666642F,   0.50000006F};
  float sum = 0;
  KILN_HORNER(sum, r, terms);
  return sum * r * r + r;
}

/* 2^x for |x| <= 126. */
static inline float kiln_exp2_normal(float x) {
#if defined(__NVPTX__)
  return __nvvm_ex2_approx_ftz_f(x);
#elif defined(__AMDGPU__)
  return __builtin_amdgcn_exp2f(x);
#else
  /* Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits. */
  const float shifted = x + 0x1.8p23F, r = (x - (shifted - 0x1.8p23F)) * KILN_LN2;
  return (1 + kiln_expm1_near_zero(r)) * kiln_as_f32((kiln_bits_f32(shifted) + 127) << 23);
#endif
}

/* 1 / x to an ulp, where both are normal numbers. */
static inline float kiln_reciprocal_normal(float x) {
#if defined(__NVPTX__)
  return __nvvm_rcp_approx_ftz_f(x);
#elif defined(__AMDGPU__)
  return __builtin_amdgcn_rcpf(x);
#else
  return 1 / x;
#endif
}

static inline float kiln_exp_f32(float x) {
  x = kiln_min_f32(kiln_max_f32(x, -105), 89);
  const float shifted = x * KILN_LOG2_E + 0x1.8p23F, n = shifted - 0x1.8p23F;
  const int32_t power = (int32_t)(kiln_bits_f32(shifted) - kiln_bits_f32(0x1.8p23F));
  /* The first part of ln 2 is short, so its product with n is exact even without an FMA. */
  const float r = x - n * 0x1.62e4p-1F - n * 0x1.7f7d1cp-20F;
#if KILN_ON_GPU
  const float fraction = kiln_exp2_normal(r * KILN_LOG2_E);
#else
  const float fraction = 1 + kiln_expm1_near_zero(r);
#endif
  /* Two factors reach both infinity and the subnormals. */
  const int32_t half = power >> 1;
  return fraction * kiln_as_f32((uint32_t)(half + 127) << 23) *
         kiln_as_f32((uint32_t)(power - half + 127) << 23);
}

static inline float kiln_expm1_f32(float x) {
  const float near = kiln_expm1_near_zero(x), far = kiln_exp_f32(x) - 1;
  return __builtin_fabsf(x) < 0.5F ? near : far;
}

/* As kiln_log_f64, with a shorter series. */
static inline float kiln_log_f32(float x) {
  const bool subnormal = x < 0x1p-126F;
  const uint32_t bits = kiln_bits_f32(subnormal ? x * 0x1p24F : x);
  const int32_t power = (int32_t)(bits - kiln_bits_f32(0x1.6a09e6p-1F)) >> 23;
  const float f = kiln_as_f32(bits - ((uint32_t)power << 23)) - 1;
  const float s = f * kiln_reciprocal_normal(2 + f), e = (float)(power - (subnormal ? 24 : 0));
  const float terms[] = {2 / 9.F, 2 / 7.F, 2 / 5.F, 2 / 3.F};
  float sum = 0;
  KILN_HORNER(sum, s * s, terms);
  const float result = e * 0x1.62e4p-1F + (f - (s * (f - sum * s * s) - e * 0x1.7f7d1cp-20F));
  const float outside = x < 0 ? __builtin_nanf("") : x;
  const float special = x == 0 ? -__builtin_inff() : outside;
  return x > 0 && x < __builtin_inff() ? result : special;
}

static inline float kiln_log1p_f32(float x) {
  const float sum = 1 + x, correction = (x - (sum - 1)) * kiln_reciprocal_normal(sum);
  return kiln_log_f32(sum) + (sum > 0 && sum < 0x1p24F ? correction : 0);
}

static inline float kiln_tanh_f32(float x) {
  const float terms[] = {0.0156404804F, -0.0522311069F, 0.133135214F, -0.333326221F};
  const float a = kiln_min_f32(__builtin_fabsf(x), 10), square = x * x;
  float sum = 0;
  KILN_HORNER(sum, square, terms);
  const float near = sum * square * x + x;
  const float far = 1 - 2 * kiln_reciprocal_normal(kiln_exp2_normal(a * (2 * KILN_LOG2_E)) + 1);
  return a < 0.6F ? near : __builtin_copysignf(far, x);
}

/* Fits of erf(x) / x in x^2 below 0.75, and of log2(erfc(x)) from there to 4. */
static inline float kiln_erf_f32(float x) {
  const float near[] = {0.00416707667F, -0.026369581F, 0.112740658F, -0.376119673F, 1.12837911F};
  const float far[] = {-0.00205793767F, 0.0243347064F, -0.136758029F,
                       -0.931460619F,   -1.62107742F,  -0.00139775674F};
  const float a = kiln_min_f32(__builtin_fabsf(x), 4);
  float ratio = 0, logarithm = 0;
  KILN_HORNER(ratio, a * a, near);
  KILN_HORNER(logarithm, a, far);
  const float tail = 1 - kiln_exp2_normal(logarithm);
  return __builtin_copysignf(a < 0.75F ? a * ratio : tail, x);
}

/* In f32, y log x would lose a bit of the result for each doubling of its size. */
static inline float kiln_pow_f32(float x, float y) {
  return (float)kiln_pow_f64(x, y);
}

#endif
