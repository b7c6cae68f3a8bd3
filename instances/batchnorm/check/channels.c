/* Sums are in long double, so that the reference is finer than an f64 kernel too. */
#include "batchnorm/check/channels.h"

#include <stdlib.h>
#include <string.h>

#include "kiln/check/elements.h"

batchnorm *batchnorm_of(const kiln_case *on) {
  batchnorm head = {.on = on, .channels = 1, .n = 1};
#define FIND(name) head.name = kiln_input_named(on, #name)
  FIND(x), FIND(dy), FIND(scale), FIND(bias), FIND(mean), FIND(var), FIND(inv_std),
      FIND(running_mean), FIND(running_var), FIND(state), FIND(dscale), FIND(dbias), FIND(count);
  for (head.operand = on->info->input_count; strchr(on->info->inputs[head.operand - 1]->name, '.');
       head.operand--)
    head.operands++;
  head.fused = kiln_problem_option(on->problem, "fn");
  head.frozen = kiln_option_is(on, "stats", "frozen");
  head.biased = kiln_option_is(on, "running_variance", "biased");
  int64_t axes[KILN_MAX_RANK] = {0, 1}; /* a merge's states have these two before the channels' */
  for (int i = head.x < 0 ? 2 : kiln_option_integers(on, "reduce", axes); i > 0; i--)
    head.reduced |= 1U << axes[i - 1];
  const kiln_operand *first = on->info->inputs[0];
  for (int axis = 0; axis < first->rank; axis++) {
    if (head.reduced >> axis & 1)
      head.n *= (double)first->shape[axis];
    else
      head.channels *= first->shape[axis];
  }
  return memcpy(kiln_allocate(1, sizeof head + (size_t)head.channels * sizeof(channel)), &head,
                sizeof head);
}

int64_t channel_number(const batchnorm *of, const int64_t *coord) {
  const kiln_operand *x = of->on->info->inputs[of->x];
  int64_t number = 0;
  for (int axis = 0; axis < x->rank; axis++)
    number = of->reduced >> axis & 1 ? number : number * x->shape[axis] + coord[axis];
  return number;
}

int64_t channel_number_in(const kiln_operand *tensor, int skipped, const int64_t *coord) {
  int64_t number = 0;
  for (int axis = skipped; axis < tensor->rank; axis++)
    number = number * tensor->shape[axis] + coord[axis];
  return number;
}

int64_t channel_offset(const kiln_operand *tensor, int skipped, int64_t number) {
  int64_t offset = 0;
  for (int axis = tensor->rank - 1; axis >= skipped; number /= tensor->shape[axis--])
    offset += number % tensor->shape[axis] * tensor->strides[axis];
  return offset;
}

double channel_value(const batchnorm *of, int input, int64_t number) {
  return kiln_input_value(of->on, input, channel_offset(of->on->info->inputs[input], 0, number));
}

double element_value(const batchnorm *of, int input, const int64_t *coord) {
  return kiln_broadcast_value(of->on, input, of->on->info->inputs[of->x]->rank, coord);
}

kiln_range fuse(const batchnorm *of, kiln_range value, const int64_t *coord) {
  if (!of->fused)
    return value;
  kiln_range inputs[KILN_MAX_INPUTS] = {value}, result;
  for (int i = 0; i < of->operands; i++)
    inputs[1 + i] = kiln_exactly(element_value(of, of->operand + i, coord));
  kiln_problem_evaluate(of->on->problem, inputs, &result);
  return result;
}

kiln_bounded normalised(const batchnorm *of, const channel *by, const int64_t *coord) {
  const kiln_type compute = of->on->info->compute;
  return kiln_times(
      kiln_rounded(kiln_minus(kiln_known(element_value(of, of->x, coord)), by->mean), 2, compute),
      by->inv_std);
}

/* A channel's sums: of two kinds of term, of their sizes, and of their own errors. */
typedef struct totals {
  long double value[2];
  double size[2], error[2];
  bool fractional; /* some term of the first kind is no integer */
} totals;

typedef void term_of(const batchnorm *of, const channel *by, const int64_t *coord,
                     kiln_bounded terms[2]);

static totals *sum_terms(const batchnorm *of, term_of *term) {
  const kiln_operand *x = of->on->info->inputs[of->x];
  const kiln_walk order = kiln_walk_of(x);
  const int parts = (int)fmax(1, fmin(16, fmin(of->n / 64, (double)x->elements / KILN_WALK_BATCH)));
  totals *all = kiln_allocate((size_t)(parts * of->channels), sizeof *all);
#pragma omp parallel for if (parts > 1)
  for (int part = 0; part < parts; part++) {
    const int64_t begin = x->elements * part / parts, end = x->elements * (part + 1) / parts;
    kiln_element at = begin < end ? kiln_element_at(&order, begin) : (kiln_element){0};
    for (int64_t i = begin; i < end; i++, kiln_walk_on(&order, &at)) {
      const int64_t number = channel_number(of, at.coord);
      totals *to = &all[part * of->channels + number];
      kiln_bounded terms[2];
      term(of, &of->at[number], at.coord, terms);
      for (int t = 0; t < 2; t++)
        to->value[t] += terms[t].value, to->size[t] += fabs(terms[t].value),
            to->error[t] += terms[t].error;
      to->fractional |= terms[0].value != rint(terms[0].value);
    }
  }
  for (int64_t i = of->channels; i < parts * of->channels; i++) {
    totals *to = &all[i % of->channels];
    for (int t = 0; t < 2; t++)
      to->value[t] += all[i].value[t], to->size[t] += all[i].size[t],
          to->error[t] += all[i].error[t];
    to->fractional |= all[i].fractional;
  }
  return all;
}

/* How many roundings' worth a sum of n terms may be off, relative to the sum of their sizes. No
 * kernel adds more than 1024 in a row. */
static double sum_roundings(double n) {
  return fmin(32 + sqrt(n), 1100);
}

static kiln_bounded inverse_root(const batchnorm *of, kiln_bounded variance) {
  const kiln_type compute = of->on->info->compute;
  const kiln_bounded padded =
      kiln_rounded(kiln_plus(variance, kiln_known(of->on->info->scalars[0])), 4, compute);
  const double value = 1 / sqrt(padded.value),
               least = fmax(padded.value - padded.error, of->on->info->scalars[0] / 2);
  return isinf(padded.error)
             ? (kiln_bounded){value, INFINITY}
             : kiln_rounded(
                   (kiln_bounded){value, fabs(1 / sqrt(fmin(least, padded.value)) - value)}, 4,
                   compute);
}

/* Partial means are rounded as they merge, which moves M2 by their error times the spread. A
 * channel with no spread has none of this: its statistics must be exact. */
static void set_statistics(const batchnorm *of, channel *to, double count, double mean, double m2,
                           double terms) {
  const kiln_type compute = of->on->info->compute;
  const double u = kiln_roundoff(compute), n = fmax(count, 1), deviation = sqrt(m2 / n),
               tiny = kiln_least_normal(compute);
  const double drift = m2 == 0 ? 0 : 8 * u * (fabs(mean) + tiny), noise = sum_roundings(terms) * u;
  const double m2_error =
      m2 == 0 ? 0 : 4 * noise * m2 + n * (drift * (2 * deviation + drift) + tiny);
  to->count = count;
  to->m2 = kiln_rounded((kiln_bounded){m2, m2_error}, 1, compute);
  to->mean = (kiln_bounded){mean, isinf(to->m2.error) || isinf(mean) ? INFINITY
                                                                     : drift + noise * deviation};
  to->inv_std = inverse_root(of, (kiln_bounded){m2 / n, isinf(mean) ? INFINITY : to->m2.error / n});
  const double padded = m2 / n + of->on->info->scalars[0], inv_std = 1 / sqrt(padded);
  if (isinf(to->m2.error) && isfinite(m2_error)) {
    to->past_range = true;
    to->mean.error = drift + noise * deviation;
    to->inv_std = (kiln_bounded){inv_std, inv_std * (m2_error / m2 + 8 * u)};
  } else {
    to->past_range = m2 > 0 && padded < 2 * tiny;
  }
}

static void distance_terms(const batchnorm *of, const channel *by, const int64_t *coord,
                           kiln_bounded terms[2]) {
  const double distance = element_value(of, of->x, coord) - by->mean.value;
  terms[0] = kiln_known(distance), terms[1] = kiln_known(distance * distance);
}

/* One pass finds the mean, and a second the distances from it. */
void measure_channels(batchnorm *of) {
  const double n = fmax(of->n, 1);
  for (int64_t c = 0; c < of->channels; c++)
    of->at[c].mean = kiln_known(0);
  totals *sums = sum_terms(of, distance_terms);
  for (int64_t c = 0; c < of->channels; c++)
    of->at[c].mean = kiln_known((double)(sums[c].value[0] / n));
  free(sums);
  sums = sum_terms(of, distance_terms);
  for (int64_t c = 0; c < of->channels; c++) {
    const long double left = sums[c].value[0] / n, m2 = sums[c].value[1] - left * sums[c].value[0];
    const double rough = of->at[c].mean.value;
    set_statistics(of, &of->at[c], of->n, isinf(rough) ? rough : (double)(rough + left),
                   m2 < 0 ? 0 : (double)m2, of->n);
  }
  free(sums);
}

void merge_channels(batchnorm *of) {
  const kiln_operand *states = of->on->info->inputs[of->state];
  for (int64_t c = 0; c < of->channels; c++) {
    long double count = 0, sum = 0, m2 = 0;
    for (int pass = 0; pass < 2; pass++) {
      for (int64_t s = 0; s < states->shape[0]; s++) {
        double field[3];
        for (int f = 0; f < 3; f++)
          field[f] = kiln_input_value(of->on, of->state,
                                      channel_offset(states, 2, c) + s * states->strides[0] +
                                          f * states->strides[1]);
        if (field[2] != 0 && pass == 0)
          count += field[2], sum += (long double)field[2] * field[0];
        else if (field[2] != 0)
          m2 += field[1] + field[2] * powl(field[0] - sum / count, 2);
      }
    }
    set_statistics(of, &of->at[c], (double)count, count > 0 ? (double)(sum / count) : 0, (double)m2,
                   (double)states->shape[0]);
  }
}

void read_channels(batchnorm *of) {
  for (int64_t c = 0; c < of->channels; c++) {
    of->at[c].count = of->n;
    of->at[c].mean = kiln_known(channel_value(of, of->mean, c));
    of->at[c].inv_std = of->var < 0 ? kiln_known(channel_value(of, of->inv_std, c))
                                    : inverse_root(of, kiln_known(channel_value(of, of->var, c)));
  }
}

/* The mean's error is the same in every term, so it is counted once, against their signed sum. */
static void gradient_terms(const batchnorm *of, const channel *by, const int64_t *coord,
                           kiln_bounded terms[2]) {
  terms[0] = kiln_estimate_of(fuse(of, kiln_exactly(element_value(of, of->dy, coord)), coord));
  terms[1] = kiln_times(terms[0],
                        kiln_rounded(kiln_known(element_value(of, of->x, coord) - by->mean.value),
                                     2, of->on->info->compute));
}

void sum_channels(batchnorm *of) {
  const kiln_type compute = of->on->info->compute;
  totals *sums = sum_terms(of, gradient_terms);
  for (int64_t c = 0; c < of->channels; c++) {
    const totals *all = &sums[c];
    kiln_bounded sum[2];
    for (int t = 0; t < 2; t++) {
      const bool exact = t == 0 && !all->fractional && all->size[t] * kiln_roundoff(compute) < 1;
      sum[t] = (kiln_bounded){
          (double)all->value[t],
          all->error[t] +
              (exact
                   ? 0
                   : kiln_rounded(kiln_known(all->size[t]), sum_roundings(of->n), compute).error)};
    }
    const kiln_bounded centred =
        kiln_minus(sum[1], kiln_times(sum[0], (kiln_bounded){0, of->at[c].mean.error}));
    of->at[c].dbias = sum[0];
    of->at[c].dscale = of->n == 0
                           ? kiln_known(0)
                           : kiln_rounded(kiln_times(centred, of->at[c].inv_std), 2, compute);
    /* An infinite dy times an x - mean of 0 is NaN or either infinity, by how the mean is rounded.
     */
    if (isinf(all->size[0]) && of->at[c].mean.error > 0)
      of->at[c].dscale.error = INFINITY;
  }
  free(sums);
}
