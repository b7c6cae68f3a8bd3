/* Fused functions' operations in f64. GPUs have no libm, and CPUs could not vectorise calls to it.
 * Error bounds are in docs/types.md. */
#ifndef KILN_KERNEL_MATH_F64_H
#define KILN_KERNEL_MATH_F64_H

#include "kiln/kernel/formats.h"
#include "kiln/layout/index.h"

/* Sets `sum` to a polynomial in x, whose coefficients come highest power first. */
#define KILN_HORNER(sum, x, coefficients)                                                          \
  (sum) = (coefficients)[0];                                                                       \
  KILN_FOR (k, (int)(sizeof(coefficients) / sizeof(coefficients)[0]) - 1)                          \
  (sum) = (sum) * (x) + (coefficients)[k + 1]

/* ln 2 in two parts. The first has 32 bits, so that its product with an exponent is exact. */
#define KILN_LN2_HIGH 0x1.62e42feep-1
#define KILN_LN2_LOW 0x1.a39ef35793c76p-33

static inline double kiln_abs_f64(double x) {
  return __builtin_fabs(x);
}

/* min and max pass NaN on, as NumPy and PyTorch do. */
static inline double kiln_min_f64(double a, double b) {
  return a < b || __builtin_isnan(a) ? a : b;
}

static inline double kiln_max_f64(double a, double b) {
  return a > b || __builtin_isnan(a) ? a : b;
}

static inline double kiln_floor_f64(double x) {
  return __builtin_floor(x);
}

static inline double kiln_ceil_f64(double x) {
  return __builtin_ceil(x);
}

static inline double kiln_round_f64(double x) {
  return __builtin_rint(x);
}

/* a b + c: with an exact product where there is an instruction for it, and else with a rounded one.
 */
static inline double kiln_fma_f64(double a, double b, double c) {
#if KILN_ON_GPU || defined(__FMA__) || defined(__aarch64__)
  return __builtin_fma(a, b, c);
#else
  return a * b + c;
#endif
}

static inline double kiln_rsqrt_f64(double x) {
  return 1 / __builtin_sqrt(x);
}

static inline double kiln_sqrt_f64(double x) {
  return __builtin_sqrt(x);
}

/* exp(r) - 1 by its series, for |r| <= 0.5. */
static inline double kiln_expm1_series(double r) {
  const double terms[] = {
      1 / 1307674368000., 1 / 87178291200., 1 / 6227020800., 1 / 479001600., 1 / 39916800.,
      1 / 3628800.,       1 / 362880.,      1 / 40320.,      1 / 5040.,      1 / 720.,
      1 / 120.,           1 / 24.,          1 / 6.,          1 / 2.};
  double sum = 0;
  KILN_HORNER(sum, r, terms);
  return sum * r * r + r;
}

/* factor exp(high + low), for |high| < 1000 and |low| < 1. */
static inline double kiln_times_exp(double factor, double high, double low) {
  /* Adding 1.5 * 2^52 rounds to an integer, and leaves it in the low bits. */
  const double shifted = (high + low) * 0x1.71547652b82fep0 + 0x1.8p52, n = shifted - 0x1.8p52;
  const int32_t power = (int32_t)kiln_bits_f64(shifted), half = power >> 1;
  const double r = high - n * KILN_LN2_HIGH + (low - n * KILN_LN2_LOW);
  /* Two powers of two reach both infinity and the subnormals. */
  return factor * (1 + kiln_expm1_series(r)) * kiln_as_f64((uint64_t)(half + 1023) << 52) *
         kiln_as_f64((uint64_t)(power - half + 1023) << 52);
}

static inline double kiln_exp_f64(double x) {
  return kiln_times_exp(1, kiln_min_f64(kiln_max_f64(x, -750), 710), -0.0);
}

static inline double kiln_expm1_f64(double x) {
  return __builtin_fabs(x) < 0.5 ? kiln_expm1_series(x) : kiln_exp_f64(x) - 1;
}

static inline double kiln_log_f64(double x) {
  const bool subnormal = x < 0x1p-1022;
  /* x = m * 2^e with m in [sqrt(1/2), sqrt(2)), and log m = 2 atanh((m - 1) / (m + 1)). */
  const uint64_t bits = kiln_bits_f64(subnormal ? x * 0x1p54 : x);
  const int32_t power = (int32_t)((int64_t)(bits - kiln_bits_f64(0x1.6a09e667f3bcdp-1)) >> 52);
  const double f = kiln_as_f64(bits - ((uint64_t)power << 52)) - 1, s = f / (2 + f);
  const double e = power - (subnormal ? 54 : 0);
  const double terms[] = {2 / 21., 2 / 19., 2 / 17., 2 / 15., 2 / 13.,
                          2 / 11., 2 / 9.,  2 / 7.,  2 / 5.,  2 / 3.};
  double sum = 0;
  KILN_HORNER(sum, s * s, terms);
  /* 2s = f - sf, which keeps the leading term free of rounding. */
  const double result = e * KILN_LN2_HIGH + (f - (s * (f - sum * s * s) - e * KILN_LN2_LOW));
  const double outside = x < 0 ? __builtin_nan("") : x;
  if (x == 0)
    return -__builtin_inf();
  return x > 0 && x < __builtin_inf() ? result : outside;
}

static inline double kiln_log1p_f64(double x) {
  const double sum = 1 + x, lost = x - (sum - 1);
  return kiln_log_f64(sum) + (sum > 0 && sum < 0x1p53 ? lost / sum : 0);
}

static inline double kiln_tanh_f64(double x) {
  const double e = kiln_expm1_f64(2 * kiln_min_f64(__builtin_fabs(x), 20));
  return __builtin_copysign(e / (e + 2), x);
}

/* Chebyshev fits: erf(x) / x in x^2 below 1, and erfc(x) exp(x^2) in t from there to 6. */
static inline double kiln_erf_f64(double x) {
  const double near[] = {-7.795898827002142e-10, 1.3720064546777686e-08, -1.6208483801871705e-07,
                         1.6447424703317362e-06, -1.492473690741966e-05, 0.00012055294904839707,
                         -0.0008548325975389692, 0.0052239776071164225,  -0.02686617064323777,
                         0.11283791670945006,    -0.37612638903183543,   1.1283791670955126};
  const double far[] = {8.134380709229634e-08,   -1.562525850774316e-06, -2.2842173094341345e-06,
                        7.484801178526281e-06,   1.8609712314617464e-05, -3.4172229273553035e-05,
                        -0.00012887649615317198, 0.00022837955896605415, 0.0008759154019168855,
                        -0.002642365927759658,   -0.0039937011641469865, 0.0399225390747838,
                        -0.12503305237885554,    0.251713193217456,      -0.3717367339489732,
                        0.21080636406114356};
  const double a = kiln_min_f64(__builtin_fabs(x), 6), t = (a - 2.5) / (a + 2.5);
  double ratio = 0, scaled = 0;
  KILN_HORNER(ratio, a * a, near);
  KILN_HORNER(scaled, t, far);
  return __builtin_copysign(a < 1 ? a * ratio : 1 - scaled * kiln_exp_f64(-a * a), x);
}

static inline double kiln_pow_f64(double x, double y) {
  const bool whole = __builtin_rint(y) == y, odd = whole && __builtin_rint(y / 2) != y / 2;
  const double base = __builtin_fabs(x);
  double result = 1;
  if (whole && y >= 0 && y < 64) {
    /* Squaring keeps the powers of small integers exact. */
    double square = base;
    KILN_FOR (bit, 6) {
      result *= (int)y >> bit & 1 ? square : 1;
      square *= square;
    }
  } else if (base != 1) {
    result = kiln_exp_f64(y * kiln_log_f64(base));
  }
  if (x < 0 && base < __builtin_inf() && !whole)
    return __builtin_nan("");
  return odd ? __builtin_copysign(result, x) : result;
}

#endif
