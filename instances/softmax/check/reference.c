/* Softmax and cross-entropy in float64, straight from their definitions. */
#include <stdlib.h>
#include <string.h>

#include "kiln/check/elements.h"
#include "kiln/check/values.h"
#include "kiln/op.h"
#include "rows/check/sums.h"

enum { FIRST, SECOND, LSE, DLOSS }; /* the inputs */

typedef struct row {
  set_exponentials exponentials;
  bounded_sum sum; /* of x for a loss, and of dy or y dy for softmax's gradient */
} row;

typedef struct softmax {
  const kiln_case *on;
  kiln_type compute;
  element_sets rows;
  bool loss, backward, log;
  double scale, smoothing;
  row at[];
} softmax;

static softmax *softmax_of(const kiln_case *on) {
  const kiln_operand *x = on->info->inputs[FIRST];
  const bool loss = strstr(on->info->op, "cross_entropy");
  const unsigned kept =
      loss ? ((1U << x->rank) - 1) & ~(x->rank > 1 ? 2U : 1U) : kept_axes(on, x->rank);
  const element_sets rows = sets_of(x->rank, x->shape, kept, 0);
  softmax *of = kiln_allocate(1, sizeof *of + (size_t)rows.count * sizeof(row));
  *of = (softmax){on,
                  on->info->compute,
                  rows,
                  loss,
                  strstr(on->info->op, "_bwd"),
                  kiln_option_is(on, "log", "yes"),
                  .scale = loss ? 1 : on->info->scalars[0],
                  .smoothing = loss ? on->info->scalars[0] : 0};
  return of;
}

static double input_at(const softmax *of, int input, const int64_t *coord) {
  return kiln_broadcast_value(of->on, input, of->rows.rank, coord);
}

static kiln_bounded logit_at(const void *context, const int64_t *coord) {
  const softmax *of = context;
  const bool masked = !of->loss && !of->backward && of->on->info->input_count > SECOND;
  const double mask = masked ? input_at(of, SECOND, coord) : 0,
               scaled = of->scale * input_at(of, FIRST, coord);
  const bool selects = masked && of->on->info->inputs[SECOND]->type == KILN_BOOL;
  const double logit = !selects ? scaled + mask : mask != 0 ? scaled : -INFINITY;
  const bool rounds = isfinite(logit) && (of->scale != 1 || (!selects && mask != 0));
  return (kiln_bounded){logit,
                        rounds ? kiln_roundoff(of->compute) * (2 * fabs(scaled) + fabs(logit)) : 0};
}

static kiln_bounded summed_at(const softmax *of, const int64_t *coord) {
  const kiln_bounded first = kiln_known(input_at(of, FIRST, coord));
  if (of->loss)
    return first;
  const kiln_bounded dy = kiln_known(input_at(of, SECOND, coord));
  return of->log ? dy : kiln_rounded(kiln_times(first, dy), 1, of->compute);
}

static void *prepare(const kiln_case *on) {
  softmax *of = softmax_of(on);
#pragma omp parallel for if (on->info->inputs[FIRST]->elements > KILN_WALK_BATCH)
  for (int64_t r = 0; r < of->rows.count; r++) {
    if (!of->backward)
      of->at[r].exponentials = exponentials_of(&of->rows, r, logit_at, of, of->compute);
    if (of->loss != of->backward)
      EACH_IN_SET (at, &of->rows, r)
        add_term(&of->at[r].sum, summed_at(of, at.coord));
  }
  return of;
}

static const kiln_range anything = {-INFINITY, INFINITY, true};

static kiln_bounded log_softmax(const softmax *of, const set_exponentials *by, kiln_bounded logit) {
  const kiln_bounded exponent = exponent_of(logit, by->largest, of->compute);
  return kiln_minus(exponent, log_sum_of(by, of->compute));
}

static kiln_range y_at(const softmax *of, const int64_t *coord) {
  const set_exponentials *by = &of->at[set_at(&of->rows, coord)].exponentials;
  const kiln_bounded logit = logit_at(of, coord);
  if (by->unsure || by->nan || isinf(by->largest))
    return by->unsure ? anything : kiln_exactly(NAN);
  if (logit.value == -INFINITY)
    return kiln_exactly(of->log ? -INFINITY : 0);
  const kiln_bounded logarithm = log_softmax(of, by, logit);
  return kiln_range_of(
      kiln_rounded(of->log ? logarithm : exponential_of(logarithm, of->compute), 2, of->compute));
}

static kiln_range softmax_dx_at(const softmax *of, const int64_t *coord) {
  const kiln_type compute = of->compute;
  const kiln_bounded y = kiln_known(input_at(of, FIRST, coord)),
                     dy = kiln_known(input_at(of, SECOND, coord));
  kiln_bounded part = sum_of(&of->at[set_at(&of->rows, coord)].sum, compute);
  if (of->log)
    part = kiln_rounded(kiln_times(exponential_of(exponent_of(y, 0, compute), compute), part), 1,
                        compute);
  kiln_bounded dx = kiln_rounded(kiln_minus(dy, part), 1, compute);
  dx = of->log ? dx : kiln_rounded(kiln_times(y, dx), 1, compute);
  return kiln_range_of(kiln_rounded(kiln_times(kiln_known(of->scale), dx), 3, compute));
}

/* Gives the result of a row whose target is ignored or out of range, and returns whether it is. */
static bool is_settled(const softmax *of, int64_t r, int64_t *target, kiln_range *result) {
  int64_t ignore[KILN_MAX_RANK];
  kiln_option_integers(of->on, "ignore", ignore);
  const kiln_operand *targets = of->on->info->inputs[SECOND];
  *target =
      kiln_read_integer(targets->type, of->on->inputs[SECOND], kiln_element_offset(targets, r));
  *result = kiln_exactly(*target == ignore[0] ? 0 : NAN);
  return *target == ignore[0] || *target < 0 || *target >= of->rows.length;
}

static int class_axis(const softmax *of) {
  return of->rows.rank > 1;
}

static kiln_range loss_at(const softmax *of, int64_t r) {
  const row *by = &of->at[r];
  int64_t target = 0;
  kiln_range settled;
  if (is_settled(of, r, &target, &settled))
    return settled;
  if (by->exponentials.unsure || by->exponentials.nan || isinf(by->exponentials.largest))
    return by->exponentials.largest == -INFINITY || by->exponentials.unsure ? anything
                                                                            : kiln_exactly(NAN);
  set_walk at = set_walk_of(&of->rows, r);
  at.coord[class_axis(of)] = target;
  const kiln_bounded mean = kiln_rounded(
      kiln_times(sum_of(&by->sum, of->compute), kiln_known(1 / (double)of->rows.length)), 2,
      of->compute);
  const kiln_bounded logits[] = {logit_at(of, at.coord),
                                 {mean.value, isinf(mean.value) ? 0 : mean.error}};
  const double weights[] = {1 - of->smoothing, of->smoothing};
  kiln_bounded loss = {0};
  for (int i = 0; i < 2; i++) {
    if (weights[i] > 0 && logits[i].value == -INFINITY)
      return kiln_exactly(INFINITY);
    const kiln_bounded weight = {-weights[i], kiln_roundoff(of->compute) * of->smoothing};
    if (weights[i] > 0)
      loss = kiln_plus(loss, kiln_times(weight, log_softmax(of, &by->exponentials, logits[i])));
  }
  return kiln_range_of(kiln_rounded(loss, 4, of->compute));
}

static kiln_range loss_dx_at(const softmax *of, const int64_t *coord) {
  const int64_t r = set_at(&of->rows, coord);
  int64_t target = 0;
  kiln_range settled;
  if (is_settled(of, r, &target, &settled))
    return settled;
  const kiln_bounded exponent =
      exponent_of(logit_at(of, coord), set_value(of->on, LSE, r), of->compute);
  const double wanted = of->smoothing / (double)of->rows.length +
                        (coord[class_axis(of)] == target ? 1 - of->smoothing : 0);
  const kiln_bounded apart =
      kiln_minus(kiln_rounded(exponential_of(exponent, of->compute), 1, of->compute),
                 kiln_rounded(kiln_known(wanted), 4, of->compute));
  return kiln_range_of(
      kiln_rounded(kiln_times(kiln_known(set_value(of->on, DLOSS, r)), apart), 3, of->compute));
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  const softmax *of = prepared;
  if (of->backward)
    return of->loss ? loss_dx_at(of, coord) : softmax_dx_at(of, coord);
  if (!of->loss)
    return y_at(of, coord);
  const int64_t r = number_in(on->info->outputs[output], coord);
  return output == 0 ? loss_at(of, r) : logsumexp_of(&of->at[r].exponentials, of->compute);
}

/* Random logits become a softmax's y, or give their `lse`. */
static void complete(const kiln_case *on) {
  softmax *of = softmax_of(on);
  const kiln_operand *first = on->info->inputs[FIRST];
  const bool draws_y = of->backward && !of->loss && is_drawn(on, FIRST);
  vary_sets(on, FIRST, &of->rows);
  of->scale = 1;
#pragma omp parallel for if (first->elements > KILN_WALK_BATCH && first->elements == first->span)
  for (int64_t r = 0; r < (draws_y || (of->loss && of->backward) ? of->rows.count : 0); r++) {
    const set_exponentials by = exponentials_of(&of->rows, r, logit_at, of, KILN_F64);
    const double lse = by.nan              ? NAN
                       : isinf(by.largest) ? by.largest
                                           : by.largest + log((by.low + by.high) / 2);
    if (of->loss) {
      save_value(on, LSE, r, lse);
      continue;
    }
    EACH_IN_SET (at, &of->rows, r) {
      const double logarithm = input_at(of, FIRST, at.coord) - lse;
      kiln_set_input(on, FIRST, kiln_offset_at(first, at.coord),
                     of->log ? logarithm : exp(logarithm));
    }
  }
  free(of);
}

const kiln_reference softmax_reference = {
    .prepare = prepare, .expect = expect, .complete = complete, .reduces = true};
