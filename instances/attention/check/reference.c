/* Attention's reference: finds an element's row, and keeps each row that it has worked out. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "attention/check/rows.h"
#include "kiln/check/values.h"

/* Results of more elements are sampled so thinly that no row is asked for twice. */
enum { MOST_KEPT = 1 << 22, CODES = 1 << 16 };
enum { ABSENT, BUSY, KEPT };

/* The rows of the queries, or those of the keys. */
typedef struct row_cache {
  int64_t width, count;
  kiln_bounded *results;
  _Atomic char *states;
} row_cache;

typedef struct prepared_rows {
  attention_view view;
  row_cache queries, keys;
  bool *finite; /* for each sequence and key head: all that it reads is finite */
} prepared_rows;

static row_cache cache_for(const kiln_operand *tensor, int64_t width) {
  int64_t rows = 1;
  for (int axis = 0; axis < tensor->rank - 1; axis++)
    rows *= tensor->shape[axis];
  return (row_cache){.width = width, .count = (double)rows * (double)width <= MOST_KEPT ? rows : 0};
}

static bool is_finite_row(const attention_view *view, const view_tensor *tensor, int64_t offset,
                          double *values) {
  view_read_row(view, tensor, offset, values);
  bool finite = true;
  for (int64_t d = 0; d < tensor->operand->shape[tensor->operand->rank - 1]; d++)
    finite &= fabs(values[d]) < 0x1p60;
  return finite;
}

/* A kernel multiplies what a mask hides by 0, so one NaN may spoil its sequence's whole head. */
static bool is_finite(const attention_view *view, int64_t batch, int64_t kv_head) {
  const view_sequence in = view_sequence_at(view, batch);
  const view_tensor *const of_keys[] = {&view->k, &view->v}, *const of_queries[] = {
                                                                 &view->q, &view->o, &view->dout};
  const int64_t group = view->heads / view->kv_heads;
  double *values = kiln_allocate((size_t)(view->dim + view->value_dim), sizeof *values);
  bool finite = true;
  for (int64_t i = 0; i < 2 * in.keys; i++)
    finite &= is_finite_row(view, of_keys[i % 2],
                            view_key_row(view, of_keys[i % 2], &in, kv_head, i / 2), values);
  for (int64_t i = 0; view->backward && i < 3 * group * in.queries; i++)
    finite &= is_finite_row(
        view, of_queries[i % 3],
        view_query_row(of_queries[i % 3], &in, kv_head * group + i / 3 % group, i / 3 / group),
        values);
  free(values);
  return finite;
}

static void *prepare(const kiln_case *on) {
  const attention_view view = view_of(on);
  const row_cache queries =
                      cache_for(view.q.operand, view.backward ? view.dim : view.value_dim + 1),
                  keys = view.backward ? cache_for(view.k.operand, view.dim + view.value_dim)
                                       : (row_cache){0};
  const int64_t kept = queries.count * queries.width + keys.count * keys.width,
                groups = view.batches * view.kv_heads;
  prepared_rows *made =
      kiln_allocate(sizeof *made + CODES * sizeof(double) + (size_t)kept * sizeof(kiln_bounded) +
                        (size_t)(queries.count + keys.count + groups),
                    1);
  *made = (prepared_rows){.view = view, .queries = queries, .keys = keys};
  double *codes = (double *)(made + 1);
  made->queries.results = (kiln_bounded *)(codes + CODES);
  made->keys.results = made->queries.results + queries.count * queries.width;
  made->queries.states = (_Atomic char *)(made->queries.results + kept);
  made->keys.states = made->queries.states + queries.count;
  made->finite = (bool *)(made->keys.states + keys.count);
  if (kiln_type_bits(view.q.operand->type) == 16 && view.k.operand->elements > CODES / 64) {
    for (int code = 0; code < CODES; code++)
      codes[code] = kiln_read_value(view.q.operand->type, &(uint16_t){(uint16_t)code}, 0);
    made->view.codes = codes;
  }
#pragma omp parallel for schedule(dynamic) if (view.k.operand->elements > CODES)
  for (int64_t i = 0; i < groups; i++)
    made->finite[i] = is_finite(&made->view, i / view.kv_heads, i % view.kv_heads);
  return made;
}

static kiln_range range_of(const kiln_case *on, kiln_bounded of) {
  return of.error == 0 ? kiln_exactly(of.value)
                       : kiln_through(on->info->compute, kiln_range_of(of));
}

static kiln_bounded element_of(const prepared_rows *all, bool of_key, const view_sequence *in,
                               int64_t head, int64_t token, int64_t column) {
  const attention_view *view = &all->view;
  const row_cache *cache = of_key ? &all->keys : &all->queries;
  const kiln_operand *like = (of_key ? view->k : view->q).operand;
  const int64_t slot = like->rank == 3 ? (of_key ? in->key_start : in->query_start) + token
                                       : in->batch * like->shape[2] + token;
  const int64_t row = slot * like->shape[1] + head;
  if (cache->count && cache->states[row] == KEPT)
    return cache->results[row * cache->width + column];
  kiln_bounded *results = kiln_allocate((size_t)cache->width, sizeof *results);
  (of_key           ? attention_key_gradients
   : view->backward ? attention_query_gradient
                    : attention_forward_row)(view, in, head, token, results);
  if (cache->count && atomic_compare_exchange_strong(&cache->states[row], &(char){ABSENT}, BUSY)) {
    memcpy(&cache->results[row * cache->width], results, (size_t)cache->width * sizeof *results);
    cache->states[row] = KEPT;
  }
  const kiln_bounded found = results[column];
  free(results);
  return found;
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  const prepared_rows *all = prepared;
  const attention_view *view = &all->view;
  const kiln_range anything = {-INFINITY, INFINITY, true};
  const kiln_operand *tensor = on->info->outputs[output];
  if (strcmp(tensor->name, "dsinks") == 0)
    return range_of(on, attention_sink_gradient(view, coord[0]));
  const bool is_lse = strcmp(tensor->name, "lse") == 0, of_key = view->backward && output > 0;
  const bool packed = (of_key ? view->cu_k : view->cu_q).operand != NULL;
  const int64_t head = coord[is_lse && packed ? 0 : 1];
  int64_t token = coord[!packed ? 2 : is_lse];
  const view_sequence in =
      packed ? view_sequence_of(view, of_key, &token) : view_sequence_at(view, coord[0]);
  if (in.batch < 0)
    return anything;
  if (of_key && token >= in.keys)
    return kiln_exactly(0);
  const int64_t kv_head = of_key ? head : head / (view->heads / view->kv_heads);
  if (!all->finite[in.batch * view->kv_heads + kv_head])
    return anything;
  const int64_t column =
      is_lse ? view->value_dim : coord[tensor->rank - 1] + (output == 2 ? view->dim : 0);
  return range_of(on, element_of(all, of_key, &in, head, token, column));
}

/* The queries and keys that see each other, if the sequences share their tokens evenly. */
static double pairs_of(const attention_view *view) {
  view_sequence in = {.queries = view->max_queries, .keys = view->max_keys};
  if (view->cu_q.operand && view->q.operand->shape[0] < in.queries * view->batches)
    in.queries = view->q.operand->shape[0] / view->batches;
  if (view->cu_k.operand && view->k.operand->shape[0] < in.keys * view->batches)
    in.keys = view->k.operand->shape[0] / view->batches;
  double pairs = 0;
  for (int64_t query = 0, begin = 0, end = 0; query < in.queries; query++) {
    view_window(view, &in, query, &begin, &end);
    pairs += (double)(end - begin);
  }
  return pairs * (double)view->batches * (double)view->heads;
}

/* Backward counts the five products that it cannot do without. */
static double flops(const kiln_case *on) {
  const attention_view view = view_of(on);
  const double dim = (double)view.dim, value_dim = (double)view.value_dim;
  return 2 * pairs_of(&view) * (view.backward ? 3 * dim + 2 * value_dim : dim + value_dim);
}

/* A small problem is checked in full, a row at a time. */
static int64_t terms(const kiln_case *on) {
  const attention_view view = view_of(on);
  const double few = 1 << 26, group = (double)view.heads / fmax(1, (double)view.kv_heads);
  const double columns =
      fmax((double)view.max_keys, view.backward ? group * (double)view.max_queries : 0);
  const double row = columns * (double)(view.dim + view.value_dim) * (view.backward ? 6 : 3);
  return flops(on) <= few ? 1 : (int64_t)fmin(row, 0x1p60);
}

const kiln_reference attention_reference = {.prepare = prepare,
                                            .expect = expect,
                                            .complete = attention_complete,
                                            .terms = terms,
                                            .flops = flops,
                                            .reduces = true};
