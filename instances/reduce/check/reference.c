/* Every kind of `reduce` in float64, or on integers, straight from its definition. */
#include <stdlib.h>
#include <string.h>

#include "kiln/check/elements.h"
#include "kiln/check/values.h"
#include "rows/check/sums.h"

typedef struct reduction {
  const kiln_case *on;
  kiln_type compute;
  element_sets rows;
  const char *kind;
  bool plain; /* it has no function */
} reduction;

static const kiln_range anything = {-INFINITY, INFINITY, true};

static reduction reduction_of(const kiln_case *on) {
  int64_t sizes[KILN_MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
  int rank = 0;
  for (int i = 0; i < on->info->input_count; i++) {
    const kiln_operand *input = on->info->inputs[i];
    rank = input->rank > rank ? input->rank : rank;
    for (int axis = 0; axis < input->rank; axis++)
      if (input->shape[axis] != 1)
        sizes[KILN_MAX_RANK - input->rank + axis] = input->shape[axis];
  }
  return (reduction){
      on, on->info->compute, sets_of(rank, sizes + KILN_MAX_RANK - rank, kept_axes(on, rank), 0),
      kiln_problem_option(on->problem, "kind"), strcmp(on->info->function, "copy") == 0};
}

static void *prepare(const kiln_case *on) {
  reduction *of = kiln_allocate(1, sizeof *of);
  *of = reduction_of(on);
  return of;
}

static bool is(const reduction *of, const char *kind) {
  return strcmp(of->kind, kind) == 0;
}

static kiln_range range_at(const reduction *of, const int64_t *coord) {
  kiln_range inputs[KILN_MAX_INPUTS], result;
  for (int i = 0; i < of->on->info->input_count; i++)
    inputs[i] = kiln_exactly(kiln_broadcast_value(of->on, i, of->rows.rank, coord));
  if (of->plain)
    return inputs[0];
  kiln_problem_evaluate(of->on->problem, inputs, &result);
  return result;
}

static kiln_bounded value_at(const void *context, const int64_t *coord) {
  const kiln_range range = range_at(context, coord);
  const kiln_bounded value = kiln_estimate_of(range);
  return range.low < range.high && !isfinite(value.value) ? (kiln_bounded){0, INFINITY} : value;
}

static kiln_range sum_at(const reduction *of, int64_t r) {
  const bool absolute = is(of, "norm1"), squared = is(of, "norm2");
  bounded_sum sum = {0};
  EACH_IN_SET (at, &of->rows, r) {
    kiln_bounded term = value_at(of, at.coord);
    term.value = absolute ? fabs(term.value) : term.value;
    if (squared)
      term = isinf(term.value) ? kiln_known(INFINITY)
                               : kiln_rounded(kiln_times(term, term), 1, of->compute);
    add_term(&sum, term);
  }
  kiln_bounded total = sum_of(&sum, of->compute);
  if (is(of, "mean") && sum.count == 0)
    return kiln_exactly(NAN);
  if (is(of, "mean"))
    total = kiln_rounded((kiln_bounded){total.value / sum.count, total.error / sum.count}, 3,
                         of->compute);
  if (squared)
    total = kiln_rounded(
        (kiln_bounded){sqrt(total.value),
                       fmax(sqrt(total.value) - sqrt(fmax(total.value - total.error, 0)),
                            sqrt(total.value + total.error) - sqrt(total.value))},
        2, of->compute);
  return range_of_sum(&sum, total);
}

/* In some order the large factors may overflow, or the small ones underflow. */
static kiln_range product_at(const reduction *of, int64_t r) {
  long double product = 1;
  double relative = 0, large = 0, small = 0;
  EACH_IN_SET (at, &of->rows, r) {
    const kiln_bounded factor = value_at(of, at.coord);
    const double size = factor.value == 0 && factor.error == 0 ? 0 : log2(fabs(factor.value));
    product *= factor.value;
    relative +=
        kiln_roundoff(of->compute) + (factor.error == 0 ? 0 : factor.error / fabs(factor.value));
    large += fmax(size, 0), small += fmin(size, 0);
  }
  const double limit = -log2(kiln_least_normal(of->compute)) - 2;
  if (large > limit || -small > limit || !isfinite(relative))
    return anything;
  return kiln_range_of((kiln_bounded){(double)product, fabs((double)product) * expm1(relative)});
}

/* A minimum is the maximum of the negated values. */
static kiln_range ordered_at(const reduction *of, const int64_t *coord, bool absolute,
                             bool negated) {
  const kiln_range range = range_at(of, coord);
  if (range.low > range.high || !(absolute || negated))
    return range;
  if (absolute)
    return (kiln_range){fmax(fmax(range.low, -range.high), 0), fmax(range.high, -range.low),
                        range.nan};
  return (kiln_range){-range.high, -range.low, range.nan};
}

static kiln_range extreme_at(const reduction *of, int64_t r) {
  const bool absolute = is(of, "absmax"), negated = is(of, "min");
  kiln_range best = {-INFINITY, -INFINITY, false};
  EACH_IN_SET (at, &of->rows, r) {
    const kiln_range one = ordered_at(of, at.coord, absolute, negated);
    if (one.low > one.high)
      return one;
    best = (kiln_range){fmax(best.low, one.low), fmax(best.high, one.high), best.nan || one.nan};
  }
  return negated ? (kiln_range){-best.high, -best.low, best.nan} : best;
}

/* From the first to the last place that could win, where a function's results are not exact. */
static kiln_range place_at(const reduction *of, int64_t r) {
  const bool negated = is(of, "argmin");
  double surely = -INFINITY, before = -INFINITY;
  kiln_range places = {INFINITY, -INFINITY, false};
  EACH_IN_SET (at, &of->rows, r) {
    const kiln_range one = ordered_at(of, at.coord, false, negated);
    if (one.nan)
      places = (kiln_range){fmin(places.low, (double)at.place), (double)at.place, false};
    if (one.low > one.high)
      return places;
    surely = fmax(surely, one.low);
  }
  EACH_IN_SET (at, &of->rows, r) {
    const kiln_range one = ordered_at(of, at.coord, false, negated);
    if (one.high >= surely && (one.high > before || at.place == 0))
      places = (kiln_range){fmin(places.low, (double)at.place), fmax(places.high, (double)at.place),
                            false};
    before = fmax(before, one.low);
  }
  return places;
}

static kiln_range variance_at(const reduction *of, int64_t r) {
  const kiln_bounded m2 = moments_of(&of->rows, r, value_at, of, of->compute).m2;
  const double freedom = fmax((double)of->rows.length - of->on->info->scalars[0], 0);
  if (freedom == 0)
    return m2.error == 0 || m2.value > m2.error ? kiln_exactly(m2.value / freedom) : anything;
  return kiln_range_of(
      kiln_rounded((kiln_bounded){m2.value / freedom, m2.error / freedom}, 3, of->compute));
}

static kiln_range result_at(const reduction *of, int64_t r) {
  if (is(of, "logsumexp")) {
    const set_exponentials sum = exponentials_of(&of->rows, r, value_at, of, of->compute);
    return logsumexp_of(&sum, of->compute);
  }
  if (is(of, "max") || is(of, "min") || is(of, "absmax"))
    return extreme_at(of, r);
  return is(of, "var") ? variance_at(of, r) : is(of, "prod") ? product_at(of, r) : sum_at(of, r);
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  const reduction *of = prepared;
  const int64_t r = number_in(on->info->outputs[output], coord);
  return strstr(of->kind, "arg") ? place_at(of, r) : kiln_through(of->compute, result_at(of, r));
}

static int64_t integer_at(const reduction *of, const int64_t *coord) {
  int64_t inputs[KILN_MAX_INPUTS], result = 0;
  for (int i = 0; i < of->on->info->input_count; i++) {
    const kiln_operand *input = of->on->info->inputs[i];
    int64_t offset = 0;
    for (int axis = 0; axis < input->rank; axis++)
      offset += input->shape[axis] > 1
                    ? coord[of->rows.rank - input->rank + axis] * input->strides[axis]
                    : 0;
    inputs[i] = kiln_read_integer(input->type, of->on->inputs[i], offset);
  }
  kiln_problem_evaluate_integers(of->on->problem, inputs, &result);
  return result;
}

static bool expect_integer(const kiln_case *on, const void *prepared, int output,
                           const int64_t *coord, int64_t *result) {
  const reduction *of = prepared;
  if (of->compute != KILN_I64)
    return false;
  const bool absolute = is(of, "norm1") || is(of, "absmax"), least = strstr(of->kind, "min");
  uint64_t sum = 0, product = 1;
  int64_t best = 0, place = 0;
  EACH_IN_SET (at, &of->rows, number_in(on->info->outputs[output], coord)) {
    int64_t value = integer_at(of, at.coord);
    if (absolute && value < 0)
      value = value == INT64_MIN ? INT64_MAX : -value;
    sum += (uint64_t)value;
    product *= (uint64_t)value;
    if (at.place == 0 || (least ? value < best : value > best))
      best = value, place = at.place;
  }
  *result = strstr(of->kind, "arg")            ? place
            : is(of, "prod")                   ? (int64_t)product
            : is(of, "sum") || is(of, "norm1") ? (int64_t)sum
                                               : best;
  return true;
}

static int64_t terms(const kiln_case *on) {
  return reduction_of(on).rows.length;
}

/* A long product of random numbers would leave the type's range, and one of even integers be 0. */
static void complete(const kiln_case *on) {
  const reduction of = reduction_of(on);
  const kiln_operand *x = on->info->inputs[0];
  if (!of.plain || !is_drawn(on, 0))
    return;
  if (!is(&of, "prod")) {
    if (kiln_type_is_float(x->type))
      vary_sets(on, 0, &of.rows);
    return;
  }
  const double step = 0.25 / sqrt(fmax((double)of.rows.length, 1));
  const kiln_walk order = kiln_walk_of(x);
  kiln_element at = {0};
  for (int64_t i = 0; i < x->elements; i++, kiln_walk_on(&order, &at)) {
    const double value = kiln_input_value(on, 0, at.offset);
    kiln_set_input(on, 0, at.offset,
                   kiln_type_is_float(x->type) ? copysign(1 + step * sin(7 * value), value)
                                               : 2 * trunc(fmod(value, 60) / 2) + 1);
  }
}

const kiln_reference reduce_reference = {.prepare = prepare,
                                         .expect = expect,
                                         .expect_integer = expect_integer,
                                         .complete = complete,
                                         .terms = terms,
                                         .reduces = true};
