/* Layer, RMS and group norm in float64, straight from their definitions. */
#include <stdlib.h>
#include <string.h>

#include "kiln/check/elements.h"
#include "kiln/check/values.h"
#include "rows/check/sums.h"

typedef struct row {
  kiln_bounded mean, inv_std;
  kiln_bounded mean_g, mean_gn; /* backward: with g = dy scale, and n the normalised x */
} row;

typedef struct norm {
  const kiln_case *on;
  kiln_type compute, sum_type;
  element_sets rows, columns;
  bool centred;
  int residual, dy, scale, bias, mean, inv_std, dsum, fused; /* inputs' places, or -1 */
  row at[];
} norm;

static norm *norm_of(const kiln_case *on) {
  const kiln_problem_info *info = on->info;
  const kiln_operand *x = info->inputs[0];
  int64_t groups[KILN_MAX_RANK] = {0};
  const bool grouped = kiln_option_integers(on, "groups", groups);
  const unsigned kept = grouped ? 3 : kept_axes(on, x->rank);
  const element_sets rows = sets_of(x->rank, x->shape, kept, groups[0]);
  norm *of = kiln_allocate(1, sizeof *of + (size_t)rows.count * sizeof(row));
  *of = (norm){on,
               info->compute,
               info->outputs[info->output_count - 1]->type,
               rows,
               sets_of(x->rank, x->shape, grouped ? 2 : ((1U << x->rank) - 1) & ~kept, 0),
               !strstr(info->op, "rms"),
               kiln_input_named(on, "residual"),
               kiln_input_named(on, "dy"),
               kiln_input_named(on, "scale"),
               kiln_input_named(on, "bias"),
               kiln_input_named(on, "mean"),
               kiln_input_named(on, "inv_std"),
               kiln_input_named(on, "dsum"),
               info->input_count};
  while (strchr(info->inputs[of->fused - 1]->name, '.'))
    of->fused--;
  return of;
}

static double input_at(const norm *of, int input, const int64_t *coord) {
  return input < 0 ? 0 : kiln_broadcast_value(of->on, input, of->rows.rank, coord);
}

static kiln_bounded column_at(const norm *of, int input, const int64_t *coord, double absent) {
  return kiln_known(input < 0 ? absent : set_value(of->on, input, set_at(&of->columns, coord)));
}

/* With a residual it is their sum: added in the compute type, and then stored. */
static kiln_bounded x_at(const void *context, const int64_t *coord) {
  const norm *of = context;
  const double x = input_at(of, 0, coord);
  if (of->residual < 0)
    return kiln_known(x);
  return kiln_known(kiln_round_to_type(
      of->sum_type, kiln_round_to_type(of->compute, x + input_at(of, of->residual, coord))));
}

static kiln_bounded mean_of(const norm *of, kiln_bounded sum) {
  return kiln_rounded(kiln_times(sum, kiln_known(1 / fmax((double)of->rows.length, 1))), 4,
                      of->compute);
}

static row measured(const norm *of, int64_t r) {
  set_moments moments = {0};
  if (of->centred) {
    moments = moments_of(&of->rows, r, x_at, of, of->compute);
  } else {
    bounded_sum squares = {0};
    EACH_IN_SET (at, &of->rows, r)
      add_term(&squares,
               kiln_rounded(kiln_times(x_at(of, at.coord), x_at(of, at.coord)), 1, of->compute));
    moments.m2 = sum_of(&squares, of->compute);
  }
  const double eps = of->on->info->scalars[0];
  const kiln_bounded padded =
      kiln_rounded(kiln_plus(mean_of(of, moments.m2), kiln_known(eps)), 2, of->compute);
  const double value = 1 / sqrt(padded.value), least = fmax(padded.value - padded.error, eps / 2);
  const double error = isinf(moments.m2.error) ? INFINITY : fabs(1 / sqrt(least) - value);
  return (row){.mean = moments.mean,
               .inv_std = kiln_rounded((kiln_bounded){value, error}, 4, of->compute)};
}

static kiln_bounded normalised(const norm *of, const int64_t *coord) {
  const row *by = &of->at[set_at(&of->rows, coord)];
  const kiln_bounded centred = kiln_rounded(kiln_minus(x_at(of, coord), by->mean), 1, of->compute);
  return kiln_rounded(kiln_times(centred, by->inv_std), 2, of->compute);
}

static kiln_bounded g_at(const norm *of, const int64_t *coord) {
  return kiln_rounded(
      kiln_times(kiln_known(input_at(of, of->dy, coord)), column_at(of, of->scale, coord, 1)), 1,
      of->compute);
}

static void sum_gradients(norm *of, int64_t r) {
  row *to = &of->at[r];
  to->mean = kiln_known(of->centred ? set_value(of->on, of->mean, r) : 0);
  to->inv_std = kiln_known(set_value(of->on, of->inv_std, r));
  bounded_sum g = {0}, gn = {0};
  EACH_IN_SET (at, &of->rows, r) {
    const kiln_bounded one = g_at(of, at.coord);
    add_term(&g, one);
    add_term(&gn, kiln_rounded(kiln_times(one, normalised(of, at.coord)), 1, of->compute));
  }
  to->mean_g = of->centred ? mean_of(of, sum_of(&g, of->compute)) : kiln_known(0);
  to->mean_gn = mean_of(of, sum_of(&gn, of->compute));
}

static void *prepare(const kiln_case *on) {
  norm *of = norm_of(on);
#pragma omp parallel for if (on->info->inputs[0]->elements > KILN_WALK_BATCH)
  for (int64_t r = 0; r < of->rows.count; r++) {
    if (of->dy < 0)
      of->at[r] = measured(of, r);
    else
      sum_gradients(of, r);
  }
  return of;
}

static kiln_range y_at(const norm *of, const int64_t *coord) {
  const kiln_bounded scaled = kiln_rounded(
      kiln_times(normalised(of, coord), column_at(of, of->scale, coord, 1)), 2, of->compute);
  const kiln_bounded y = kiln_plus(scaled, column_at(of, of->bias, coord, 0));
  kiln_range inputs[KILN_MAX_INPUTS] = {kiln_range_of(
      scaled.error == 0 ? y : kiln_rounded(y, 2, of->compute))},
             result;
  for (int i = of->fused; i < of->on->info->input_count; i++)
    inputs[1 + i - of->fused] = kiln_exactly(input_at(of, i, coord));
  kiln_problem_evaluate(of->on->problem, inputs, &result);
  return kiln_through(of->compute, result);
}

/* Its terms may cancel, so each has its own roundings. */
static kiln_range dx_at(const norm *of, const int64_t *coord) {
  const kiln_type compute = of->compute;
  const row *by = &of->at[set_at(&of->rows, coord)];
  kiln_bounded sum =
      kiln_minus(kiln_rounded(g_at(of, coord), 4, compute), kiln_rounded(by->mean_g, 4, compute));
  sum = kiln_minus(sum, kiln_rounded(kiln_times(normalised(of, coord), by->mean_gn), 6, compute));
  const kiln_bounded dx =
      kiln_plus(kiln_times(by->inv_std, sum), kiln_known(input_at(of, of->dsum, coord)));
  return kiln_range_of(kiln_rounded(dx, 2, compute));
}

static kiln_range gradient_at(const norm *of, bool of_scale, int64_t column) {
  bounded_sum sum = {0};
  EACH_IN_SET (at, &of->columns, column) {
    const kiln_bounded dy = kiln_known(input_at(of, of->dy, at.coord));
    add_term(&sum, of_scale ? kiln_rounded(kiln_times(dy, normalised(of, at.coord)), 1, of->compute)
                            : dy);
  }
  return kiln_range_of(sum_of(&sum, of->compute));
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  const norm *of = prepared;
  const kiln_operand *tensor = on->info->outputs[output];
  if (output == 0)
    return of->dy < 0 ? y_at(of, coord) : dx_at(of, coord);
  if (strcmp(tensor->name, "sum") == 0)
    return kiln_exactly(x_at(of, coord).value);
  const int64_t number = number_in(tensor, coord);
  if (of->dy >= 0)
    return gradient_at(of, output == 1, number);
  return kiln_range_of(strcmp(tensor->name, "mean") == 0 ? of->at[number].mean
                                                         : of->at[number].inv_std);
}

/* Rows differ, and saved statistics are x's. */
static void complete(const kiln_case *on) {
  norm *of = norm_of(on);
  vary_sets(on, 0, &of->rows);
#pragma omp parallel for if (on->info->inputs[0]->elements > KILN_WALK_BATCH)
  for (int64_t r = 0; r < (of->dy < 0 ? 0 : of->rows.count); r++) {
    const row found = measured(of, r);
    save_value(on, of->mean, r, found.mean.value);
    save_value(on, of->inv_std, r, found.inv_std.value);
  }
  free(of);
}

const kiln_reference norm_reference = {
    .prepare = prepare, .expect = expect, .complete = complete, .reduces = true};
