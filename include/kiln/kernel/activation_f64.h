/* Activations and their derivatives in f64, by the methods of activation_f32.h. */
#ifndef KILN_KERNEL_ACTIVATION_F64_H
#define KILN_KERNEL_ACTIVATION_F64_H

#include "kiln/kernel/math_f64.h"

/* The nearest multiple of 2^-8, whose square and cube are exact. */
static inline double kiln_coarse(double a) {
  return a + 0x1.8p44 - 0x1.8p44;
}

/* factor exp(-a^2 / 2), for a up to 40. */
static inline double kiln_times_gaussian(double factor, double a) {
  const double coarse = kiln_coarse(a);
  return kiln_times_exp(factor, -0.5 * coarse * coarse, 0.5 * (coarse - a) * (coarse + a));
}

/* a sigmoid(high + low), for high + low <= 0. */
static inline double kiln_times_sigmoid(double a, double high, double low) {
  return kiln_times_exp(a / (1 + kiln_times_exp(1, high, low)), high, low);
}

static inline double kiln_sigmoid_f64(double x) {
  const double e = kiln_exp_f64(-__builtin_fabs(x));
  return (x < 0 ? e : 1) / (1 + e);
}

static inline double kiln_silu_f64(double x) {
  const double a = kiln_min_f64(760, __builtin_fabs(x));
  return kiln_max_f64(0, x) - kiln_times_sigmoid(a, -a, 0);
}

/* A Chebyshev fit of (a + 1) exp(a^2 / 2) times the normal distribution's tail. */
static inline double kiln_gelu_f64(double x) {
  const double terms[] = {-2.856084259498836e-10,  -9.246879701014418e-12, 4.307763590897877e-09,
                          2.735193743092631e-09,   -3.128083689726529e-08, -2.5046430829930405e-08,
                          1.9709221384874362e-07,  1.2692917576477007e-07, -1.3082698783495142e-06,
                          -6.991465770218513e-08,  9.06029437060987e-06,   -9.896213993917099e-06,
                          -5.3607745975970066e-05, 0.00018233416178210603, 7.791633264608788e-06,
                          -0.0016760723452489462,  0.00652200066311834,    -0.015170415402627294,
                          0.02453696324401165,     -0.026401042966294534,  0.010002352385218504,
                          0.031030368425963295,    -0.09155228183400893,   0.46151582985003775};
  const double a = kiln_min_f64(40, __builtin_fabs(x)), t = (a - 5) / (a + 5);
  double sum = 0;
  KILN_HORNER(sum, t, terms);
  return kiln_max_f64(0, x) - kiln_times_gaussian(a / (a + 1) * sum, a);
}

/* 2u = c1 a + c3 a^3. The constants' first parts are short, so that `high` is exact. */
static inline double kiln_gelu_tanh_f64(double x) {
  const double c1 = 0x1.9884p+0, c1_rest = 0x1.4cf50d942343fp-18;
  const double c3 = 0x1.244p-4, c3_rest = 0x1.3ca9362d2bd27p-18;
  const double a = kiln_min_f64(22, __builtin_fabs(x)), coarse = kiln_coarse(a);
  const double high = coarse * (c1 + c3 * coarse * coarse);
  const double low = (a - coarse) * (c1 + c3 * (a * a + a * coarse + coarse * coarse)) +
                     a * (c1_rest + c3_rest * a * a);
  return kiln_max_f64(0, x) - kiln_times_sigmoid(a, -high, -low);
}

static inline double kiln_dsilu_f64(double x) {
  const double a = kiln_min_f64(760, __builtin_fabs(x)), e = kiln_times_exp(1, -a, 0);
  const double to_zero = 0x1.474973c84120bp0 - a + 0x1.f8d74bc9ac154p-54;
  const double near = to_zero + 0x1.1d25cf210482ep-2 * kiln_expm1_series(to_zero);
  const double factor = __builtin_fabs(to_zero) < 0.5 ? near : 1 - a + e;
  const double slope = kiln_times_exp(factor / (1 + e * (2 + e)), -a, 0);
  return x < 0 ? slope : 1 - slope;
}

/* A Chebyshev fit of exp(a^2 / 2) times the slope at -a, over the distance to its zero. */
static inline double kiln_dgelu_f64(double x) {
  const double terms[] = {6.429508747333769e-11,   3.6724222353617916e-10,  5.7056269360267225e-11,
                          -3.1613629600150562e-09, -2.1758020108855505e-09, 2.2211837834552765e-08,
                          1.2279195433063074e-08,  -1.6907068485038898e-07, 2.148242750933423e-08,
                          1.3602957189246426e-06,  -1.9927561350515377e-06, -9.201204885687965e-06,
                          4.0646975776816285e-05,  -1.5195767064826136e-05, -0.0004405306222507438,
                          0.0023021837228093555,   -0.007334310929237814,   0.017807831556923878,
                          -0.0355351214691465,     0.060487813553870125,    -0.08979658026980383,
                          0.45143549526340543};
  const double a = kiln_min_f64(40, __builtin_fabs(x)), t = (a - 5) / (a + 5);
  const double to_zero = 0x1.80ead197f00b4p-1 - a - 0x1.13e74c58cada8p-56;
  double sum = 0;
  KILN_HORNER(sum, t, terms);
  const double slope = kiln_times_gaussian(to_zero * sum, a);
  return x < 0 ? slope : 1 - slope;
}

#endif
