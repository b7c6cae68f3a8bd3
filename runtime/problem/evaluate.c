/* A fused function's float64 reference. Each step keeps the range of results that a correct kernel
 * could have, so the tolerance follows from the expression: it is zero where the arithmetic is
 * exact, and as wide as a cancellation or a close comparison really makes it. */
#include <float.h>
#include <math.h>

#include "problem/problem.h"

/* What kiln/kernel/math.h promises for exp, log and the like, and for the activations. */
enum { FUNCTION_ULPS = 4, ACTIVATION_ULPS = 6 };

static const kiln_range nothing = {INFINITY, -INFINITY, false};
static const kiln_range anything = {-INFINITY, INFINITY, true};

static bool has_numbers(kiln_range range) {
  return range.low <= range.high;
}

static bool has(kiln_range range, double value) {
  return range.low <= value && value <= range.high;
}

static kiln_range with(kiln_range range, double value) {
  if (isnan(value))
    return (kiln_range){range.low, range.high, true};
  return (kiln_range){value < range.low ? value : range.low,
                      value > range.high ? value : range.high, range.nan};
}

static kiln_range joined(kiln_range a, kiln_range b) {
  a.nan |= b.nan;
  return has_numbers(b) ? with(with(a, b.low), b.high) : a;
}

static double rounded(double value, kiln_type compute) {
  if (compute == KILN_I64)
    return fmax(-0x1p63, fmin(value, 0x1p63));
  return compute == KILN_F32 ? (float)value : value;
}

/* Adds the numbers of the compute type on either side of value + error. */
static kiln_range with_unrounded(kiln_range range, double value, double error, kiln_type compute) {
  const double nearest = rounded(value, compute), lost = value - nearest + error;
  range = with(range, nearest);
  if (!isfinite(value) || lost == 0)
    return range;
  const float away = lost > 0 ? INFINITY : -INFINITY;
  return with(range,
              compute == KILN_F32 ? nextafterf((float)nearest, away) : nextafter(nearest, away));
}

static kiln_range with_ulps(kiln_range range, double value, double ulps, kiln_type compute) {
  const bool single = compute == KILN_F32;
  const double ulp =
      single ? fabs(value) * FLT_EPSILON + FLT_TRUE_MIN : fabs(value) * DBL_EPSILON + DBL_TRUE_MIN;
  const double margin = isfinite(value) ? ulps * ulp : 0;
  return with(with(range, rounded(value - margin, compute)), rounded(value + margin, compute));
}

/* Rounding is monotonic, so a correctly rounded step needs no margin. A product does: a fused
 * multiply-add does not round it. So do sums in i64, which keeps more bits than f64. */
static kiln_range with_result(kiln_range range, kiln_operation operation, double a, double b,
                              kiln_type compute) {
  switch (operation) {
  case KILN_OP_ADD: {
    const double sum = a + b, part = sum - a;
    return compute == KILN_I64 ? with_unrounded(range, sum, a - (sum - part) + (b - part), compute)
                               : with(range, rounded(sum, compute));
  }
  case KILN_OP_MUL:
    /* Nor does it overflow there, so an infinity of the other sign may still be added to it. */
    if (isinf(a * b) && isfinite(a) && isfinite(b))
      range = with(range, copysign(DBL_MAX, a * b));
    return with_unrounded(range, a * b, compute == KILN_F32 ? 0 : fma(a, b, -(a * b)), compute);
  case KILN_OP_DIV:
    return with(range, rounded(a / b, compute));
  case KILN_OP_MIN:
    return with(range, a < b ? a : b);
  case KILN_OP_MAX:
    return with(range, a > b ? a : b);
  default: {
    /* In f64, pow is exp(b log a), or up to 63 multiplications. */
    const double power = pow(a, b), lost = power == 0 ? 0 : 64 + 2 * fabs(log(fabs(power)));
    return with_ulps(range, power, FUNCTION_ULPS + (compute == KILN_F32 ? 0 : lost), compute);
  }
  }
}

static kiln_range binary(kiln_operation operation, kiln_range a, kiln_range b, kiln_type compute) {
  kiln_range result = nothing;
  result.nan = a.nan || b.nan;
  if (operation == KILN_OP_POW && (has(a, 1) || has(b, 0)))
    result = with(result, 1);
  if (!has_numbers(a) || !has_numbers(b))
    return result;
  if (b.low < b.high &&
      (operation == KILN_OP_DIV ? has(b, 0) : operation == KILN_OP_POW && a.low < 0))
    return anything;
  /* The extremes are at the corners, or where an operand passes through zero. */
  const double as[] = {a.low, a.high, 0}, bs[] = {b.low, b.high, 0};
  const int count_a = a.low == a.high ? 1 : 2 + has(a, 0),
            count_b = b.low == b.high ? 1 : 2 + has(b, 0);
  for (int i = 0; i < count_a; i++)
    for (int j = 0; j < count_b; j++)
      result = with_result(result, operation, as[i], bs[j], compute);
  return result;
}

static kiln_range compare(kiln_operation operation, kiln_range a, kiln_range b) {
  const bool numbers = has_numbers(a) && has_numbers(b), unordered = a.nan || b.nan;
  const bool less = numbers && a.low < b.high, greater = numbers && a.high > b.low;
  const bool equal = numbers && a.low <= b.high && b.low <= a.high;
  bool can_hold = equal, can_fail = less || greater || unordered;
  if (operation == KILN_OP_LT || operation == KILN_OP_LE) {
    can_hold = less || (operation == KILN_OP_LE && equal);
    can_fail = greater || unordered || (operation == KILN_OP_LT && equal);
  }
  if (operation == KILN_OP_NE)
    return (kiln_range){can_hold ? 0 : 1, can_fail ? 1 : 0, false};
  return (kiln_range){can_fail ? 0 : 1, can_hold ? 1 : 0, false};
}

/* Each of these rises from `least`, below which it is NaN. */
static const struct rising {
  double (*function)(double);
  double least, ulps;
} rising[] = {
    [KILN_OP_FLOOR] = {floor, -INFINITY, 0},
    [KILN_OP_CEIL] = {ceil, -INFINITY, 0},
    [KILN_OP_ROUND] = {rint, -INFINITY, 0},
    [KILN_OP_SQRT] = {sqrt, 0, 0},
    [KILN_OP_EXP] = {exp, -INFINITY, FUNCTION_ULPS},
    [KILN_OP_EXPM1] = {expm1, -INFINITY, FUNCTION_ULPS},
    [KILN_OP_LOG] = {log, 0, FUNCTION_ULPS},
    [KILN_OP_LOG1P] = {log1p, -1, FUNCTION_ULPS},
    [KILN_OP_TANH] = {tanh, -INFINITY, FUNCTION_ULPS},
    [KILN_OP_ERF] = {erf, -INFINITY, FUNCTION_ULPS},
};

static kiln_range rise(const struct rising *how, kiln_range x, kiln_type compute) {
  kiln_range result = nothing;
  result.nan = x.nan || x.low < how->least;
  if (!has_numbers(x) || x.high < how->least)
    return result;
  result =
      with_ulps(result, how->function(x.low < how->least ? how->least : x.low), how->ulps, compute);
  return x.low == x.high ? result : with_ulps(result, how->function(x.high), how->ulps, compute);
}

/* The activations, from their definitions. Their tails magnify an argument's rounding by up to
 * 1,500, which long double's 11 further bits absorb. */
static long double sigmoid(long double x) {
  return 1 / (1 + expl(-x));
}

static long double normal_cdf(long double x) {
  return erfcl(-x / sqrtl(2)) / 2;
}

static long double silu(long double x) {
  return x * sigmoid(x);
}

static long double gelu(long double x) {
  return x * normal_cdf(x);
}

static long double gelu_tanh(long double x) {
  return x * sigmoid(sqrtl(8 / M_PIl) * (x + 0.044715L * x * x * x));
}

static long double dsilu(long double x) {
  return isinf(x) ? 1 : sigmoid(x) * (1 + x * sigmoid(-x));
}

static long double dgelu(long double x) {
  return isinf(x) ? 1 : normal_cdf(x) + x * expl(-x * x / 2) / sqrtl(2 * M_PIl);
}

static const struct activation {
  long double (*function)(long double);
  double extreme; /* its minimum, and any maximum, lie at minus and plus this */
  double zero;    /* where it crosses 0 by cancellation, if it does */
} activations[] = {
    [KILN_OP_SIGMOID] = {sigmoid, 0, NAN},
    [KILN_OP_SILU] = {silu, 1.2784645427610738, NAN},
    [KILN_OP_GELU] = {gelu, 0.7517915246935645, NAN},
    [KILN_OP_GELU_TANH] = {gelu_tanh, 0.7524614220710163, NAN},
    [KILN_OP_DSILU] = {dsilu, 2.3993572805154677, -1.2784645427610738},
    [KILN_OP_DGELU] = {dgelu, M_SQRT2, -0.7517915246935645},
};

static kiln_range with_activation(kiln_range range, const struct activation *how, double x,
                                  kiln_type compute) {
  /* By -1000 each has reached its limit in f64. */
  const double value = (double)how->function(fmax(x, -1000));
  const double doubt = fabs(x - how->zero) < 0.01 ? 4 * (double)LDBL_EPSILON : 0;
  /* Further up, a kernel's error lies only in a small term. */
  const double ulps = x < 0.5 ? ACTIVATION_ULPS : FUNCTION_ULPS;
  return with_ulps(with_ulps(range, value - doubt, ulps, compute), value + doubt, ulps, compute);
}

static kiln_range activate(const struct activation *how, kiln_range x, kiln_type compute) {
  kiln_range result = nothing;
  result.nan = x.nan;
  const double others[] = {x.high, -how->extreme, how->extreme};
  if (has_numbers(x))
    result = with_activation(result, how, x.low, compute);
  for (int i = 0; i < 3 && x.low < x.high; i++)
    result = has(x, others[i]) ? with_activation(result, how, others[i], compute) : result;
  return result;
}

static kiln_range negated(kiln_range x) {
  return (kiln_range){-x.high, -x.low, x.nan};
}

static kiln_range evaluate_step(const kiln_step *step, const kiln_range *values,
                                kiln_type compute) {
  const kiln_range a = values[step->of[0]], b = values[step->of[1]];
  switch (step->operation) {
  case KILN_OP_NEG:
    return negated(a);
  case KILN_OP_SUB:
    return binary(KILN_OP_ADD, a, negated(b), compute);
  case KILN_OP_ADD:
  case KILN_OP_MUL:
  case KILN_OP_DIV:
  case KILN_OP_MIN:
  case KILN_OP_MAX:
  case KILN_OP_POW:
    return binary(step->operation, a, b, compute);
  case KILN_OP_LT:
  case KILN_OP_LE:
  case KILN_OP_EQ:
  case KILN_OP_NE:
    return compare(step->operation, a, b);
  case KILN_OP_WHERE:
    return joined(a.nan || a.low < 0 || a.high > 0 ? b : nothing,
                  has(a, 0) ? values[step->of[2]] : nothing);
  case KILN_OP_ABS:
    if (!has_numbers(a))
      return a;
    return (kiln_range){has(a, 0) ? 0 : fmin(fabs(a.low), fabs(a.high)),
                        fmax(fabs(a.low), fabs(a.high)), a.nan};
  case KILN_OP_SIGMOID:
  case KILN_OP_SILU:
  case KILN_OP_GELU:
  case KILN_OP_GELU_TANH:
  case KILN_OP_DSILU:
  case KILN_OP_DGELU:
    return activate(&activations[step->operation], a, compute);
  default:
    return rise(&rising[step->operation], a, compute);
  }
}

void kiln_problem_evaluate(const kiln_problem *problem, const kiln_range *inputs,
                           kiln_range *outputs) {
  const kiln_function *function = problem->function;
  const kiln_type compute = problem->info.compute;
  /* The function's scalars are the problem's last. */
  const double *scalars = problem->scalars + problem->info.scalar_count - function->scalar_count;
  kiln_range values[KILN_MAX_STEPS];
  for (int i = 0; i < function->step_count; i++) {
    const kiln_step *step = &function->steps[i];
    if (step->operation == KILN_OP_INPUT) {
      const kiln_range input = inputs[step->of[0]];
      values[i] =
          (kiln_range){rounded(input.low, compute), rounded(input.high, compute), input.nan};
    } else if (step->operation == KILN_OP_SCALAR || step->operation == KILN_OP_NUMBER) {
      const double value = step->operation == KILN_OP_SCALAR ? scalars[step->of[0]] : step->number;
      values[i] = with(nothing, rounded(value, compute));
    } else {
      values[i] = evaluate_step(step, values, compute);
    }
  }
  for (int o = 0; o < function->output_count; o++)
    outputs[o] = values[function->results[o]];
}
