#include "attention/check/rows.h"

#include <stdlib.h>
#include <string.h>

#include "gemm/check/products.h"

/* How a target may round, and room for one row of each input. */
typedef struct evaluator {
  const attention_view *view;
  kiln_type compute;
  double unit;   /* the compute type's roundoff */
  tally no_sum;  /* an empty dot product */
  bool random;   /* so rounding errors are independent of each other */
  double narrow; /* the roundoff of P and dS on their way to the matrix cores, or 0 */
  double lost;   /* what one of them can lose to underflow */
  double largest;
  double *q, *k, *v, *o, *dout;
} evaluator;

static evaluator evaluator_for(const attention_view *view) {
  const kiln_case *on = view->on;
  const kiln_type type = view->q.operand->type, compute = on->info->compute;
  const bool random = on->given == 0 && on->kind == KILN_DATA_RANDOM;
  evaluator made = {.view = view,
                    .compute = compute,
                    .unit = kiln_roundoff(compute),
                    .no_sum = tally_on(on->target, type, !random),
                    .random = random,
                    .lost = 2 * kiln_least_normal(compute),
                    .largest = INFINITY};
  made.no_sum.fractions = true;
  if (kiln_type_bits(type) == 16 && compute == KILN_F32 && view->k.operand->type == type &&
      view->v.operand->type == type && strcmp(on->target, "cpu") != 0) {
    made.narrow = ldexp(1, -kiln_type_digits(type));
    made.lost = fmax(made.no_sum.least_operand, type == KILN_F16 ? 0x1p-25 : made.lost);
    made.largest = type == KILN_F16 ? 65504 : INFINITY;
  }
  made.q = kiln_allocate((size_t)(2 * view->dim + 3 * view->value_dim), sizeof(double));
  made.k = made.q + view->dim, made.v = made.k + view->dim;
  made.o = made.v + view->value_dim, made.dout = made.o + view->value_dim;
  return made;
}

static kiln_bounded dot(const evaluator *with, const double *a, const double *b, int64_t count) {
  tally sum = with->no_sum;
  for (int64_t d = 0; d < count; d++)
    add_product(&sum, a[d], b[d]);
  return estimate_sum(&sum, with->compute);
}

/* Of the q and k in the evaluator. `slope` gets the softcap's derivative. */
static kiln_bounded logit(const evaluator *with, double mask, kiln_bounded *slope) {
  const attention_view *view = with->view;
  kiln_bounded x =
      kiln_rounded(kiln_times(dot(with, with->q, with->k, view->dim), kiln_known(view->scale)), 4,
                   with->compute);
  *slope = kiln_known(1);
  if (view->softcap > 0) {
    const kiln_bounded t = kiln_rounded(
        (kiln_bounded){tanh(x.value / view->softcap), x.error / view->softcap}, 12, with->compute);
    *slope = kiln_rounded(kiln_minus(kiln_known(1), kiln_times(t, t)), 2, with->compute);
    x = kiln_times(t, kiln_known(view->softcap));
  }
  return (kiln_bounded){x.value + mask, x.error + 2 * with->unit * (fabs(x.value) + fabs(mask))};
}

/* exp(x - shift). A kernel may scale the two apart before it subtracts them, and flush the result.
 */
static kiln_bounded exponential(const evaluator *with, kiln_bounded x, double shift) {
  const double error = x.error + with->unit * (4 * (fabs(x.value) + fabs(shift)) + 8);
  const double value = exp(x.value - shift);
  return (kiln_bounded){value, exp(x.value - shift + error) - value +
                                   2 * kiln_least_normal(with->compute)};
}

/* One element of a product of P or dS with a matrix. */
typedef struct weighted_sum {
  double sum, error, magnitude, squares;
} weighted_sum;

static void add_row(const evaluator *with, weighted_sum *sums, kiln_bounded weight,
                    const double *row, int64_t count) {
  const bool overflows = fabs(weight.value) + weight.error > with->largest;
  const double error = overflows ? INFINITY : weight.error * (1 + with->narrow) + with->lost;
  for (int64_t d = 0; d < count; d++) {
    const double term = weight.value * row[d];
    sums[d].sum += term;
    sums[d].error += fabs(row[d]) < with->no_sum.least_operand ? fabs(term) : 0;
    sums[d].error += error * fabs(row[d]);
    sums[d].magnitude += fabs(term);
    sums[d].squares += term * term;
  }
}

/* Of a sum of so many terms, in roundings of the sum of their sizes. */
static double sum_roundings(const evaluator *with, int64_t terms) {
  return (32 + sqrt((double)terms)) * (with->compute == KILN_F64 ? 2 : 1);
}

/* Independent roundings of the weights add up as their squares do: by Hoeffding's inequality, five
 * times the root is never reached. Matrix cores may also truncate after each 16 terms. */
static kiln_bounded total_of(const evaluator *with, weighted_sum of, int64_t terms) {
  const double spread = with->random ? fmin(of.magnitude, 5 * sqrt(of.squares)) : of.magnitude;
  const double roundings = sum_roundings(with, terms) + (with->narrow > 0 ? (double)terms / 8 : 0);
  const kiln_bounded sizes = kiln_rounded(kiln_known(of.magnitude), roundings, with->compute);
  return (kiln_bounded){of.sum, of.error + with->narrow * spread + sizes.error};
}

static void finish_gradient(const evaluator *with, const weighted_sum *sums, int64_t count,
                            int64_t terms, double scale, kiln_bounded *results) {
  for (int64_t d = 0; d < count; d++)
    results[d] = kiln_rounded(kiln_times(total_of(with, sums[d], terms), kiln_known(scale)), 3,
                              with->compute);
}

static double sink_of(const attention_view *view, int64_t head) {
  const view_tensor *sinks = &view->sinks;
  return sinks->operand ? view_value(sinks, head * sinks->operand->strides[0]) : -INFINITY;
}

static void read_key(const evaluator *with, const view_tensor *tensor, const view_sequence *in,
                     int64_t kv_head, int64_t key, double *values) {
  view_read_row(with->view, tensor, view_key_row(with->view, tensor, in, kv_head, key), values);
}

static void read_query(const evaluator *with, const view_tensor *tensor, const view_sequence *in,
                       int64_t head, int64_t query, double *values) {
  view_read_row(with->view, tensor, view_query_row(tensor, in, head, query), values);
}

static void normalise(const evaluator *with, const weighted_sum *sums, kiln_bounded total,
                      double largest, int64_t terms, kiln_bounded *results) {
  const int64_t count = with->view->value_dim;
  total = kiln_rounded(total, sum_roundings(with, terms), with->compute);
  const double doubt = total.error < total.value / 2 ? total.error / total.value : INFINITY;
  for (int64_t d = 0; d < count; d++) {
    const kiln_bounded sum = total_of(with, sums[d], terms);
    const double error = (sum.error + fabs(sum.value) * doubt) / total.value * (1 + 2 * doubt);
    results[d] = kiln_rounded((kiln_bounded){sum.value / total.value, error}, 4, with->compute);
  }
  const double logarithm = log(total.value);
  results[count] = (kiln_bounded){
      largest + logarithm, doubt * (1 + doubt) + 4 * with->unit * (fabs(largest) + logarithm)};
}

void attention_forward_row(const attention_view *view, const view_sequence *in, int64_t head,
                           int64_t query, kiln_bounded *results) {
  const evaluator with = evaluator_for(view);
  const int64_t kv_head = head / (view->heads / view->kv_heads);
  int64_t begin = 0, end = 0;
  view_window(view, in, query, &begin, &end);
  kiln_bounded *logits = kiln_allocate((size_t)(end - begin), sizeof *logits), slope;
  weighted_sum *sums = kiln_allocate((size_t)view->value_dim, sizeof *sums);
  const double sink = sink_of(view, head);
  double largest = sink;
  read_query(&with, &view->q, in, head, query, with.q);
  for (int64_t key = begin; key < end; key++) {
    const double mask = view_mask(view, in->batch, head, query, key);
    read_key(&with, &view->k, in, kv_head, key, with.k);
    const kiln_bounded x = mask == -INFINITY ? kiln_known(mask) : logit(&with, mask, &slope);
    logits[key - begin] = x;
    largest = isnan(x.value) || x.value > largest ? x.value : largest;
  }
  kiln_bounded total =
      sink == -INFINITY ? kiln_known(0) : exponential(&with, kiln_known(sink), largest);
  for (int64_t key = begin; key < end; key++) {
    if (logits[key - begin].value == -INFINITY)
      continue;
    const kiln_bounded weight = exponential(&with, logits[key - begin], largest);
    total = kiln_plus(total, weight);
    read_key(&with, &view->v, in, kv_head, key, with.v);
    add_row(&with, sums, weight, with.v, view->value_dim);
  }
  normalise(&with, sums, total, largest, end - begin, results);
  for (int64_t d = 0; largest == -INFINITY && d <= view->value_dim; d++)
    results[d] = kiln_known(d < view->value_dim ? 0 : -INFINITY);
  free(sums), free(logits), free(with.q);
}

/* What the gradients need of a query. Its q and do are left in the evaluator. */
typedef struct query_state {
  double lse;
  kiln_bounded delta;
} query_state;

static query_state read_state(const evaluator *with, const view_sequence *in, int64_t head,
                              int64_t query) {
  const attention_view *view = with->view;
  read_query(with, &view->q, in, head, query, with->q);
  read_query(with, &view->o, in, head, query, with->o);
  read_query(with, &view->dout, in, head, query, with->dout);
  return (query_state){view_value(&view->lse, view_lse_offset(view, in, head, query)),
                       dot(with, with->o, with->dout, view->value_dim)};
}

/* dS of the query and the key in the evaluator, and their P. */
static kiln_bounded score_gradient(const evaluator *with, query_state of, double mask,
                                   kiln_bounded *p) {
  kiln_bounded slope;
  *p = exponential(with, logit(with, mask, &slope), of.lse);
  const kiln_bounded dp = dot(with, with->dout, with->v, with->view->value_dim);
  return kiln_rounded(kiln_times(kiln_times(*p, kiln_minus(dp, of.delta)), slope), 4,
                      with->compute);
}

void attention_query_gradient(const attention_view *view, const view_sequence *in, int64_t head,
                              int64_t query, kiln_bounded *results) {
  const evaluator with = evaluator_for(view);
  const int64_t kv_head = head / (view->heads / view->kv_heads);
  const query_state state = read_state(&with, in, head, query);
  weighted_sum *sums = kiln_allocate((size_t)view->dim, sizeof *sums);
  int64_t begin = 0, end = 0;
  view_window(view, in, query, &begin, &end);
  for (int64_t key = begin; key < end && state.lse != -INFINITY; key++) {
    const double mask = view_mask(view, in->batch, head, query, key);
    if (mask == -INFINITY)
      continue;
    kiln_bounded p;
    read_key(&with, &view->k, in, kv_head, key, with.k);
    read_key(&with, &view->v, in, kv_head, key, with.v);
    add_row(&with, sums, score_gradient(&with, state, mask, &p), with.k, view->dim);
  }
  finish_gradient(&with, sums, view->dim, end - begin, view->scale, results);
  free(sums), free(with.q);
}

void attention_key_gradients(const attention_view *view, const view_sequence *in, int64_t kv_head,
                             int64_t key, kiln_bounded *results) {
  const evaluator with = evaluator_for(view);
  const int64_t group = view->heads / view->kv_heads;
  weighted_sum *sums = kiln_allocate((size_t)(view->dim + view->value_dim), sizeof *sums);
  read_key(&with, &view->k, in, kv_head, key, with.k);
  read_key(&with, &view->v, in, kv_head, key, with.v);
  int64_t terms = 0;
  for (int64_t i = 0; i < group * in->queries; i++) {
    const int64_t head = kv_head * group + i / in->queries, query = i % in->queries;
    int64_t begin = 0, end = 0;
    view_window(view, in, query, &begin, &end);
    if (key < begin || key >= end)
      continue;
    const double mask = view_mask(view, in->batch, head, query, key);
    const query_state state = read_state(&with, in, head, query);
    terms++;
    if (mask == -INFINITY || state.lse == -INFINITY)
      continue;
    kiln_bounded p;
    add_row(&with, sums, score_gradient(&with, state, mask, &p), with.q, view->dim);
    add_row(&with, sums + view->dim, p, with.dout, view->value_dim);
  }
  finish_gradient(&with, sums, view->dim, terms, view->scale, results);
  finish_gradient(&with, sums + view->dim, view->value_dim, terms, 1, results + view->dim);
  free(sums), free(with.q);
}

kiln_bounded attention_sink_gradient(const attention_view *view, int64_t head) {
  evaluator with = evaluator_for(view);
  with.narrow = 0, with.lost = 2 * kiln_least_normal(with.compute), with.largest = INFINITY;
  const double sink = sink_of(view, head), minus_one = -1;
  weighted_sum sum = {0};
  int64_t terms = 0;
  for (int64_t batch = 0; batch < view->batches && sink != -INFINITY; batch++) {
    const view_sequence in = view_sequence_at(view, batch);
    for (int64_t query = 0; query < in.queries; query++, terms++) {
      const query_state state = read_state(&with, &in, head, query);
      if (state.lse != -INFINITY)
        add_row(&with, &sum,
                kiln_times(exponential(&with, kiln_known(sink), state.lse), state.delta),
                &minus_one, 1);
    }
  }
  free(with.q);
  return total_of(&with, sum, terms);
}
