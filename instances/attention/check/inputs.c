/* Turns random inputs into ones that suit attention, and that would show a careless kernel. */
#include <stdlib.h>
#include <string.h>

#include "attention/check/rows.h"
#include "kiln/check/values.h"

/* Whether a value may be changed without changing another tensor's, or another element's. */
static bool is_own(const kiln_case *on, const view_tensor *tensor) {
  bool own =
      tensor->operand && !tensor->given && tensor->operand->span >= tensor->operand->elements;
  for (int i = 0; own && i < on->info->input_count; i++)
    own = on->info->inputs[i] == tensor->operand || on->inputs[i] != tensor->data;
  return own;
}

static void write_row(const view_tensor *tensor, int64_t offset, int64_t d, double value) {
  const kiln_operand *of = tensor->operand;
  kiln_write_value(of->type, tensor->data, offset + d * of->strides[of->rank - 1], value);
}

/* What lies past seqlens_k must change nothing, so it becomes NaN. */
static void poison_unused_keys(const attention_view *view, const view_tensor *tensor) {
  const kiln_operand *of = tensor->operand;
  const int64_t dim = of->shape[of->rank - 1];
  const bool shares_pages =
      view->table.operand && (view->table.given || view->table.operand->elements > of->shape[0] ||
                              view->table.operand->span < view->table.operand->elements);
  for (int64_t batch = 0; batch < view->batches && !shares_pages && !view->cu_k.given; batch++) {
    const view_sequence in = view_sequence_at(view, batch);
    /* The widest tile ends within so many keys. */
    for (int64_t key = in.keys; key < in.key_room && key < in.keys + 256; key++)
      for (int64_t i = 0; i < view->kv_heads * dim; i++)
        write_row(tensor, view_key_row(view, tensor, &in, i / dim, key), i % dim, NAN);
  }
}

static void spoil_unused_entries(const attention_view *view) {
  const kiln_operand *table = view->table.operand;
  const int64_t page_size = view->k.operand->shape[2];
  for (int64_t batch = 0; batch < view->batches; batch++) {
    const int64_t keys = view_sequence_at(view, batch).keys;
    for (int64_t i = table->shape[1] - 1; i >= 0 && i * page_size >= keys; i--)
      kiln_write_integer(KILN_I32, view->table.data,
                         batch * table->strides[0] + i * table->strides[1],
                         i % 2 ? INT32_MAX : INT32_MIN);
  }
}

/* Real masks of floats hide keys with -infinity. */
static void hide_some_keys(const view_tensor *mask) {
  for (int64_t i = 0; i < mask->operand->span; i++)
    if (view_value(mask, i) < -1.5 && mask->operand->span == mask->operand->elements)
      kiln_write_value(mask->operand->type, mask->data, i, -INFINITY);
}

static void save_by_reference(const attention_view *view) {
  for (int64_t batch = 0; batch < view->batches; batch++) {
    const view_sequence in = view_sequence_at(view, batch);
#pragma omp parallel for schedule(dynamic, 8) if (in.queries * in.keys > 1 << 10)
    for (int64_t row = 0; row < view->heads * in.queries; row++) {
      const int64_t head = row / in.queries, query = row % in.queries;
      kiln_bounded *results = kiln_allocate((size_t)view->value_dim + 1, sizeof *results);
      attention_forward_row(view, &in, head, query, results);
      for (int64_t d = 0; d < view->value_dim && is_own(view->on, &view->o); d++)
        write_row(&view->o, view_query_row(&view->o, &in, head, query), d, results[d].value);
      if (is_own(view->on, &view->lse))
        kiln_write_value(view->lse.operand->type, view->lse.data,
                         view_lse_offset(view, &in, head, query), results[view->value_dim].value);
      free(results);
    }
  }
}

static size_t bytes_of(const kiln_operand *tensor) {
  return (size_t)kiln_type_bytes(tensor->type, tensor->span);
}

/* The forward problem with the same tensors. It is NULL if there is none. */
static kiln_problem *forward_of(const kiln_case *on) {
  static const char *const options[] = {"causal", "window", "softcap", "max_seqlen_q",
                                        "max_seqlen_k"};
  kiln_tensor_desc descs[KILN_MAX_INPUTS];
  kiln_key keys[KILN_MAX_INPUTS + KILN_COUNT(options) + 2] = {
      {.name = "scale", .number = on->info->scalars[0]}};
  int count = 1;
  for (int i = 0; i < on->info->input_count; i++) {
    const kiln_operand *input = on->info->inputs[i];
    descs[i] = (kiln_tensor_desc){
        .type = input->type, .rank = input->rank, .shape = input->shape, .strides = input->strides};
    if (strcmp(input->name, "do") != 0)
      keys[count++] = (kiln_key){.name = input->name, .tensor = &descs[i]};
  }
  for (int i = 0; i < KILN_COUNT(options); i++)
    if (kiln_problem_option(on->problem, options[i]))
      keys[count++] =
          (kiln_key){.name = options[i], .text = kiln_problem_option(on->problem, options[i])};
  kiln_problem *forward = NULL;
  kiln_problem_create("attention_fwd", keys, &forward);
  return forward;
}

/* Runs Kiln's own forward pass on the device. Backward is checked against whatever o and lse it is
 * given, so a fault in that pass hides none in this one. */
static bool save_by_kernel(const attention_view *view) {
  const kiln_case *on = view->on;
  kiln_problem *forward = forward_of(on);
  kiln_plan *plan = NULL;
  void *workspace = NULL, *copies[KILN_MAX_INPUTS] = {0};
  kiln_arg named[KILN_MAX_INPUTS + 1] = {0};
  bool fine =
      forward && kiln_plan_best(on->device, forward, NULL, &plan) == KILN_OK &&
      kiln_alloc(on->device, kiln_plan_describe(plan)->workspace_bytes + 1, &workspace) == KILN_OK;
  for (int i = 0, count = 0; fine && i < on->info->input_count; i++) {
    const kiln_operand *input = on->info->inputs[i];
    if (strcmp(input->name, "do") == 0)
      continue;
    fine = kiln_alloc(on->device, bytes_of(input) + 1, &copies[i]) == KILN_OK &&
           kiln_upload(on->device, copies[i], on->inputs[i], bytes_of(input)) == KILN_OK;
    named[count++] = (kiln_arg){.name = input->name, .data = copies[i]};
  }
  fine = fine && kiln_run_by_name(plan, named, workspace, NULL) == KILN_OK &&
         kiln_wait(on->device, NULL) == KILN_OK;
  const view_tensor *const saved[] = {&view->o, &view->lse};
  for (int i = 0; fine && i < KILN_COUNT(saved); i++)
    fine = !is_own(on, saved[i]) ||
           kiln_download(on->device, saved[i]->data,
                         copies[kiln_input_named(on, saved[i]->operand->name)],
                         bytes_of(saved[i]->operand)) == KILN_OK;
  for (int i = 0; i < on->info->input_count; i++)
    kiln_free(on->device, copies[i]);
  kiln_free(on->device, workspace);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(forward);
  return fine;
}

void attention_complete(const kiln_case *on) {
  const attention_view view = view_of(on);
  for (int i = 0; i < 2 && view.seqlens_k.operand; i++)
    if (is_own(on, i ? &view.v : &view.k))
      poison_unused_keys(&view, i ? &view.v : &view.k);
  if (is_own(on, &view.table))
    spoil_unused_entries(&view);
  if (is_own(on, &view.mask))
    hide_some_keys(&view.mask);
  if (!is_own(on, &view.o) && !is_own(on, &view.lse))
    return;
  /* In float64 a model's attention would take minutes. */
  const double products = (double)view.q.operand->elements * (double)view.max_keys, few = 1 << 24;
  if (products <= few || !on->device || !save_by_kernel(&view))
    save_by_reference(&view);
}
