#include "attention/check/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kiln/check/values.h"

static view_tensor input(const kiln_case *on, const char *name) {
  const int i = kiln_input_named(on, name);
  if (i < 0)
    return (view_tensor){0};
  const int owner = on->info->inputs[i]->same_as < 0 ? i : on->info->inputs[i]->same_as;
  return (view_tensor){on->info->inputs[i], on->inputs[i], on->given >> owner & 1};
}

static int64_t capacity(const kiln_case *on, const char *key, const kiln_operand *tensor) {
  int64_t values[KILN_MAX_RANK];
  return kiln_option_integers(on, key, values) ? values[0] : tensor->shape[2];
}

attention_view view_of(const kiln_case *on) {
  attention_view view = {.on = on,
                         .q = input(on, "q"),
                         .k = input(on, "k"),
                         .v = input(on, "v"),
                         .mask = input(on, "mask"),
                         .sinks = input(on, "sinks"),
                         .seqlens_k = input(on, "seqlens_k"),
                         .table = input(on, "block_table"),
                         .cu_q = input(on, "cu_seqlens_q"),
                         .cu_k = input(on, "cu_seqlens_k"),
                         .o = input(on, "o"),
                         .dout = input(on, "do"),
                         .lse = input(on, "lse"),
                         .backward = strcmp(on->info->op, "attention_bwd") == 0,
                         .top_left = kiln_option_is(on, "causal", "top_left"),
                         .scale = on->info->scalars[0]};
  const kiln_operand *q = on->info->inputs[0], *k = on->info->inputs[1], *v = on->info->inputs[2];
  view.batches = view.cu_q.operand ? view.cu_q.operand->elements - 1 : q->shape[0];
  view.heads = q->shape[1], view.kv_heads = k->shape[1];
  view.dim = q->shape[q->rank - 1], view.value_dim = v->shape[v->rank - 1];
  view.max_queries = capacity(on, "max_seqlen_q", q);
  view.max_keys = capacity(on, "max_seqlen_k", k);
  if (view.table.operand)
    view.max_keys *= k->shape[0] > 0 ? view.table.operand->shape[1] : 0;
  int64_t window[KILN_MAX_RANK] = {-1, -1};
  kiln_option_integers(on, "window", window);
  view.left = window[0];
  view.right = kiln_option_is(on, "causal", "no") ? window[1] : 0;
  const char *softcap = kiln_problem_option(on->problem, "softcap");
  view.softcap = softcap ? strtod(softcap, NULL) : 0;
  return view;
}

static int64_t within(int64_t value, int64_t least, int64_t most) {
  return value < least ? least : value > most ? most : value;
}

static int64_t entry(const view_tensor *list, int64_t index) {
  return kiln_read_integer(KILN_I32, list->data, index * list->operand->strides[0]);
}

static void find_tokens(const view_tensor *offsets, int64_t tokens, int64_t batch, int64_t *start,
                        int64_t *length) {
  if (!offsets->operand)
    return;
  *start = within(entry(offsets, batch), 0, tokens);
  *length = within(within(entry(offsets, batch + 1), 0, tokens) - *start, 0, *length);
}

view_sequence view_sequence_at(const attention_view *view, int64_t batch) {
  view_sequence found = {.batch = batch, .queries = view->max_queries, .key_room = view->max_keys};
  find_tokens(&view->cu_q, view->q.operand->shape[0], batch, &found.query_start, &found.queries);
  find_tokens(&view->cu_k, view->k.operand->shape[0], batch, &found.key_start, &found.key_room);
  found.keys = view->seqlens_k.operand ? within(entry(&view->seqlens_k, batch), 0, found.key_room)
                                       : found.key_room;
  return found;
}

view_sequence view_sequence_of(const attention_view *view, bool of_key, int64_t *token) {
  const view_tensor *offsets = of_key ? &view->cu_k : &view->cu_q;
  /* With offsets that decrease, sequences overlap, and their shared tokens may be anyone's. */
  int64_t owner = -1;
  for (int64_t batch = 0; batch < view->batches; batch++) {
    if (entry(offsets, batch + 1) < entry(offsets, batch))
      return (view_sequence){.batch = -1};
    owner = entry(offsets, batch) <= *token ? batch : owner;
  }
  if (owner < 0)
    return (view_sequence){.batch = -1};
  const view_sequence found = view_sequence_at(view, owner);
  *token -= of_key ? found.key_start : found.query_start;
  return *token < (of_key ? found.key_room : found.queries) ? found : (view_sequence){.batch = -1};
}

void view_window(const attention_view *view, const view_sequence *in, int64_t query, int64_t *begin,
                 int64_t *end) {
  const int64_t place = view->top_left ? query : query + in->keys - in->queries, far = INT32_MAX;
  *begin = view->left < 0 ? 0 : within(place - within(view->left, 0, far), 0, in->keys);
  *end = view->right < 0 ? in->keys
                         : within(place + within(view->right, 0, far) + 1, *begin, in->keys);
}

static int64_t row_offset(const kiln_operand *tensor, int64_t batch, int64_t head, int64_t token) {
  const int64_t *strides = tensor->strides;
  return head * strides[1] +
         (tensor->rank == 3 ? token * strides[0] : batch * strides[0] + token * strides[2]);
}

int64_t view_query_row(const view_tensor *tensor, const view_sequence *in, int64_t head,
                       int64_t query) {
  return row_offset(tensor->operand, in->batch, head, in->query_start + query);
}

int64_t view_key_row(const attention_view *view, const view_tensor *tensor, const view_sequence *in,
                     int64_t head, int64_t key) {
  if (!view->table.operand)
    return row_offset(tensor->operand, in->batch, head, in->key_start + key);
  const int64_t size = tensor->operand->shape[2], *strides = view->table.operand->strides;
  const int64_t page = kiln_read_integer(KILN_I32, view->table.data,
                                         in->batch * strides[0] + key / size * strides[1]);
  return row_offset(tensor->operand, within(page, 0, tensor->operand->shape[0] - 1), head,
                    key % size);
}

int64_t view_lse_offset(const attention_view *view, const view_sequence *in, int64_t head,
                        int64_t query) {
  const int64_t *strides = view->lse.operand->strides;
  return view->cu_q.operand ? head * strides[0] + (in->query_start + query) * strides[1]
                            : in->batch * strides[0] + head * strides[1] + query * strides[2];
}

double view_value(const view_tensor *tensor, int64_t offset) {
  return kiln_read_value(tensor->operand->type, tensor->data, offset);
}

void view_read_row(const attention_view *view, const view_tensor *tensor, int64_t offset,
                   double *values) {
  const kiln_operand *of = tensor->operand;
  const int64_t count = of->shape[of->rank - 1], stride = of->strides[of->rank - 1];
  const bool coded = view->codes && of->type == view->q.operand->type;
  for (int64_t d = 0; d < count; d++)
    values[d] = coded ? view->codes[((const uint16_t *)tensor->data)[offset + d * stride]]
                      : view_value(tensor, offset + d * stride);
}

double view_mask(const attention_view *view, int64_t batch, int64_t head, int64_t query,
                 int64_t key) {
  const kiln_operand *mask = view->mask.operand;
  if (!mask)
    return 0;
  const int64_t coord[] = {batch, head, query, key};
  int64_t offset = 0;
  for (int axis = 0; axis < mask->rank; axis++)
    offset += mask->shape[axis] > 1 ? coord[4 - mask->rank + axis] * mask->strides[axis] : 0;
  const double value = view_value(&view->mask, offset);
  return mask->type != KILN_BOOL ? value : value != 0 ? 0 : -INFINITY;
}
