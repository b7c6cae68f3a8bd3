/* What attention_fwd and attention_bwd mean. See docs/attention.md. */
#include "attention/op/problem.h"

#include <float.h>
#include <math.h>

const char *const kiln_causal_names[] = {"no", "top_left", "bottom_right", NULL};

kiln_tensor_desc *kiln_attention_tensor(kiln_attention *desc, int role) {
  kiln_tensor_desc *const all[ROLES] = {
      &desc->q,         &desc->k,           &desc->v,    &desc->cu_seqlens_q, &desc->cu_seqlens_k,
      &desc->seqlens_k, &desc->block_table, &desc->mask, &desc->sinks,        &desc->o,
      &desc->dout,      &desc->lse,         &desc->dq,   &desc->dk,           &desc->dv,
      &desc->dsinks};
  return all[role];
}

bool kiln_attention_takes(bool backward, int role) {
  return backward || (role != DO && role < DQ);
}

double kiln_attention_usual_scale(const kiln_tensor_desc *q) {
  const bool shaped = q->shape && q->rank > 0 && q->rank <= KILN_MAX_RANK;
  return 1 / sqrt(shaped ? fmax((double)q->shape[q->rank - 1], 1) : 1);
}

typedef struct builder {
  kiln_problem *problem;
  attention_form *form;
  kiln_attention desc;
  const kiln_operand *added[ROLES];
} builder;

static bool is_given(builder *b, int role) {
  return kiln_is_described(kiln_attention_tensor(&b->desc, role));
}

static kiln_operand packed(kiln_type type, int rank, const int64_t *shape, const int64_t *order) {
  kiln_operand made = {.type = type, .rank = rank};
  for (int axis = 0; axis < rank; axis++)
    made.shape[axis] = shape[axis];
  kiln_packed_strides(rank, shape, order, made.strides);
  return made;
}

/* With `like`, that gives whatever the description leaves out, and the shape must be its. */
static kiln_status add(builder *b, int role, const kiln_operand *like) {
  kiln_problem *problem = b->problem;
  const char *name = role_name(role);
  const kiln_tensor_desc *desc = kiln_attention_tensor(&b->desc, role);
  const bool output = is_output(b->form, role);
  const int place = output ? problem->info.output_count : problem->info.input_count;
  const kiln_tensor_desc whole = like ? kiln_completed(desc, like) : *desc;
  KILN_TRY(output ? kiln_problem_add_output(problem, name, desc, like)
                  : kiln_problem_add_input(problem, name, &whole));
  const kiln_operand *tensor = b->added[role] =
      &(output ? problem->outputs : problem->inputs)[place];
  KILN_CHECK(!like || kiln_same_shape(tensor, like), "%s is %s, but should be %s", name,
             KILN_SHAPE_OF(tensor), KILN_SHAPE_OF(like));
  for (int axis = 0; axis < tensor->rank; axis++)
    KILN_CHECK(tensor->shape[axis] <= ATTENTION_MOST,
               "%s is %s, but attention takes no axis longer than 2^29", name,
               KILN_SHAPE_OF(tensor));
  const bool indexes = role >= CU_SEQLENS_Q && role <= BLOCK_TABLE;
  KILN_CHECK(indexes
                 ? tensor->type == KILN_I32
                 : kiln_type_is_float(tensor->type) || (role == MASK && tensor->type == KILN_BOOL),
             "%s is %s, but should be %s", name, kiln_type_name(tensor->type),
             indexes        ? "i32"
             : role == MASK ? "bool or a float type"
                            : "a float type");
  b->form->tensor[role] = (attention_tensor){.type = tensor->type, .place = (int16_t)place};
  if (tensor->type == KILN_F64)
    b->form->compute = KILN_F64;
  return KILN_OK;
}

/* `axes` says which of the form's axes each of the tensor's is. */
static void set_strides(builder *b, int role, const int *axes) {
  const kiln_operand *from = b->added[role];
  attention_tensor *to = &b->form->tensor[role];
  for (int axis = 0; axis < from->rank; axis++)
    to->strides[axes[axis]] = from->shape[axis] > 1 ? from->strides[axis] : 0;
  const uint64_t starts = (uint64_t)(to->strides[BATCH] | to->strides[HEAD] | to->strides[TOKEN]) *
                              (uint64_t)kiln_type_size(to->type) |
                          (uint64_t)kiln_alignment_of(from) | 16;
  to->alignment = (int16_t)(starts & -starts);
}

static const int batched_axes[] = {BATCH, HEAD, TOKEN, DIM}, packed_axes[] = {TOKEN, HEAD, DIM};

static const int *axes_of(const kiln_operand *tensor) {
  return tensor->rank == 3 ? packed_axes : batched_axes;
}

static int size_of(const kiln_operand *tensor, int axis) {
  for (int own = 0; own < tensor->rank; own++)
    if (axes_of(tensor)[own] == axis)
      return (int)tensor->shape[own];
  return 1;
}

static kiln_status add_operands(builder *b) {
  attention_form *form = b->form;
  for (int role = Q; role <= V; role++) {
    const int offsets = role == Q ? CU_SEQLENS_Q : CU_SEQLENS_K;
    const bool is_packed = is_given(b, offsets), paged = role != Q && is_given(b, BLOCK_TABLE);
    KILN_TRY(add(b, role, NULL));
    KILN_CHECK(b->added[role]->rank == 4 - is_packed, "%s is %s, but with%s %s it should be %s",
               role_name(role), KILN_SHAPE_OF(b->added[role]), is_packed ? "" : "out",
               role_name(offsets),
               is_packed ? "tokens x heads x D"
               : paged   ? "pages x heads x page size x D"
                         : "batch x heads x tokens x D");
    set_strides(b, role, axes_of(b->added[role]));
  }
  const kiln_operand *q = b->added[Q], *k = b->added[K], *v = b->added[V];
  form->heads = size_of(q, HEAD), form->kv_heads = size_of(k, HEAD);
  form->query_tokens = size_of(q, TOKEN), form->key_tokens = size_of(k, TOKEN);
  form->dim = size_of(q, DIM), form->value_dim = size_of(v, DIM);
  KILN_CHECK(size_of(k, DIM) == form->dim, "q has a head size of %d, but k has %d", form->dim,
             size_of(k, DIM));
  for (int axis = BATCH; axis < DIM; axis++)
    KILN_CHECK(size_of(k, axis) == size_of(v, axis),
               "k is %s and v is %s, but they may differ only in their last axis", KILN_SHAPE_OF(k),
               KILN_SHAPE_OF(v));
  KILN_CHECK(form->kv_heads ? form->heads % form->kv_heads == 0 : form->heads == 0,
             "q has %d heads, which is no multiple of k's %d", form->heads, form->kv_heads);
  form->group = form->kv_heads ? form->heads / form->kv_heads : 0;
  form->groups = kiln_extent_of(form->group);
  form->page_size = kiln_extent_of(form->key_tokens);
  return KILN_OK;
}

/* The longest sequence that q, or k, may hold. */
static kiln_status set_capacity(builder *b, int offsets, int64_t given, int tokens, int *capacity) {
  const char *key = offsets == CU_SEQLENS_Q ? "max_seqlen_q" : "max_seqlen_k";
  KILN_CHECK(given >= 0, "%s = %" PRId64 " is negative", key, given);
  KILN_CHECK(given == 0 || is_given(b, offsets), "%s is for packed sequences, which need %s", key,
             role_name(offsets));
  const int64_t most = given > 0 && given < tokens ? given : tokens;
  *capacity = (int)most;
  return is_given(b, offsets) ? kiln_problem_add_integers(b->problem, key, &most, 1) : KILN_OK;
}

static kiln_status add_offsets(builder *b, int role) {
  attention_form *form = b->form;
  KILN_TRY(add(b, role, NULL));
  const kiln_operand *offsets = b->added[role];
  KILN_CHECK(offsets->rank == 1 && offsets->shape[0] > 0,
             "%s is %s, but should be a list with one more entry than there are sequences",
             role_name(role), KILN_SHAPE_OF(offsets));
  set_strides(b, role, batched_axes);
  if (role == CU_SEQLENS_Q)
    form->batches = (int)offsets->shape[0] - 1;
  KILN_CHECK(offsets->shape[0] - 1 == form->batches, "%s has %" PRId64 " sequences, but q has %d",
             role_name(role), offsets->shape[0] - 1, form->batches);
  return KILN_OK;
}

static kiln_status add_table(builder *b) {
  attention_form *form = b->form;
  KILN_TRY(add(b, BLOCK_TABLE, NULL));
  const kiln_operand *table = b->added[BLOCK_TABLE];
  KILN_CHECK(table->rank == 2 && table->shape[0] == form->batches,
             "block_table is %s, but should be %d sequences x the pages of each",
             KILN_SHAPE_OF(table), form->batches);
  KILN_CHECK(table->shape[1] * form->key_tokens <= ATTENTION_MOST,
             "%" PRId64 " pages of %d keys pass the limit of 2^29 keys in a sequence",
             table->shape[1], form->key_tokens);
  set_strides(b, BLOCK_TABLE, (const int[]){BATCH, TOKEN});
  form->pages = size_of(b->added[K], BATCH);
  form->max_keys = form->pages ? (int)table->shape[1] * form->key_tokens : 0;
  return KILN_OK;
}

static kiln_status add_sequences(builder *b) {
  attention_form *form = b->form;
  KILN_TRY(
      set_capacity(b, CU_SEQLENS_Q, b->desc.max_seqlen_q, form->query_tokens, &form->max_queries));
  KILN_TRY(set_capacity(b, CU_SEQLENS_K, b->desc.max_seqlen_k, form->key_tokens, &form->max_keys));
  form->batches = size_of(b->added[Q], BATCH);
  for (int role = CU_SEQLENS_Q; role <= CU_SEQLENS_K; role++)
    if (is_given(b, role))
      KILN_TRY(add_offsets(b, role));
  if (is_given(b, SEQLENS_K)) {
    const kiln_operand lengths = packed(KILN_I32, 1, (int64_t[]){form->batches}, NULL);
    KILN_TRY(add(b, SEQLENS_K, &lengths));
    set_strides(b, SEQLENS_K, batched_axes);
  }
  if (is_given(b, BLOCK_TABLE))
    return add_table(b);
  KILN_CHECK(has(form, CU_SEQLENS_K) || size_of(b->added[K], BATCH) == form->batches,
             "q has a batch of %d, but k has %d", form->batches, size_of(b->added[K], BATCH));
  return KILN_OK;
}

static kiln_status add_mask(builder *b) {
  const attention_form *form = b->form;
  const int64_t scores[] = {form->batches, form->heads, form->max_queries, form->max_keys};
  KILN_TRY(add(b, MASK, NULL));
  const kiln_operand *mask = b->added[MASK];
  bool broadcasts = mask->rank <= AXES;
  for (int back = 1; broadcasts && back <= mask->rank; back++)
    broadcasts = mask->shape[mask->rank - back] == 1 ||
                 mask->shape[mask->rank - back] == scores[AXES - back];
  KILN_CHECK(broadcasts, "mask is %s, which does not broadcast to the scores' %s",
             KILN_SHAPE_OF(mask), kiln_show_shape(AXES, scores).text);
  set_strides(b, MASK, batched_axes + AXES - mask->rank);
  return KILN_OK;
}

/* Packed in the order of `like`, with its own head size. */
static kiln_status add_like(builder *b, int role, int like, int dim) {
  kiln_operand shaped = kiln_packed_like(b->added[like]);
  int64_t order[KILN_MAX_RANK];
  kiln_memory_order(&shaped, order);
  shaped.shape[shaped.rank - 1] = dim;
  shaped = packed(shaped.type, shaped.rank, shaped.shape, order);
  KILN_TRY(add(b, role, &shaped));
  set_strides(b, role, axes_of(&shaped));
  return KILN_OK;
}

static kiln_status add_per_head(builder *b, int role, kiln_type type) {
  const kiln_operand each = packed(type, 1, (int64_t[]){b->form->heads}, NULL);
  KILN_TRY(add(b, role, &each));
  set_strides(b, role, batched_axes + HEAD);
  return KILN_OK;
}

static kiln_status add_results(builder *b) {
  const attention_form *form = b->form;
  KILN_TRY(add_like(b, O, Q, form->value_dim));
  if (form->backward)
    KILN_TRY(add_like(b, DO, O, form->value_dim));
  const int skipped = has(form, CU_SEQLENS_Q);
  const int64_t rows[] = {form->batches, form->heads, form->query_tokens};
  const kiln_operand lse = packed(form->compute, 3 - skipped, rows + skipped, NULL);
  KILN_TRY(add(b, LSE, &lse));
  set_strides(b, LSE, batched_axes + skipped);
  for (int role = Q; form->backward && role <= V; role++)
    KILN_TRY(add_like(b, DQ + role, role, role == V ? form->value_dim : form->dim));
  if (form->backward && has(form, SINKS))
    KILN_TRY(add_per_head(b, DSINKS, form->tensor[SINKS].type));
  return KILN_OK;
}

static kiln_status set_window(builder *b) {
  attention_form *form = b->form;
  const kiln_causal causal = b->desc.causal;
  const int64_t none[] = {-1, -1}, *window = b->desc.window ? b->desc.window : none;
  KILN_CHECK((unsigned)causal <= KILN_CAUSAL_BOTTOM_RIGHT, "%d is no kind of causal mask",
             (int)causal);
  KILN_CHECK(window[0] >= -1 && window[1] >= -1,
             "window=%" PRId64 ",%" PRId64 ": each side is 0 or more, or -1 for no bound",
             window[0], window[1]);
  int *const sides[] = {&form->left, &form->right};
  for (int side = 0; side < 2; side++)
    *sides[side] =
        window[side] < 0 || window[side] > ATTENTION_MOST ? 2 * ATTENTION_MOST : (int)window[side];
  form->right = causal == KILN_CAUSAL_NO ? form->right : 0;
  form->top_left = causal == KILN_CAUSAL_TOP_LEFT;
  KILN_TRY(kiln_problem_add_option(b->problem, "causal", kiln_causal_names[causal]));
  return window[0] < 0 && window[1] < 0
             ? KILN_OK
             : kiln_problem_add_integers(b->problem, "window", window, 2);
}

static kiln_status set_numbers(builder *b) {
  attention_form *form = b->form;
  const double softcap = form->softcap = b->desc.softcap;
  KILN_CHECK(softcap == 0 || (softcap >= FLT_MIN && softcap <= FLT_MAX),
             "softcap = %g, but should be a positive number that f32 holds, or 0 for none",
             softcap);
  if (softcap > 0)
    KILN_TRY(kiln_problem_add_number(b->problem, "softcap", softcap));
  const double usual = kiln_attention_usual_scale(&b->desc.q);
  return kiln_problem_add_bounded(b->problem, "scale", b->desc.scalars ? b->desc.scalars[0] : usual,
                                  -FLT_MAX, FLT_MAX);
}

static kiln_status check_tensors_go_together(builder *b) {
  for (int role = 0; role < ROLES; role++)
    KILN_CHECK(!is_given(b, role) || kiln_attention_takes(b->form->backward, role),
               "attention_fwd has no tensor %s", role_name(role));
  KILN_CHECK(!is_given(b, DSINKS) || is_given(b, SINKS), "dsinks needs sinks");
  if (!is_given(b, BLOCK_TABLE))
    return KILN_OK;
  KILN_CHECK(!b->form->backward, "a paged cache (block_table) is for attention_fwd only");
  KILN_CHECK(!is_given(b, CU_SEQLENS_K), "give block_table or cu_seqlens_k, but not both");
  KILN_CHECK(is_given(b, SEQLENS_K), "block_table needs seqlens_k, the length of each sequence");
  return KILN_OK;
}

static kiln_status build(builder *b) {
  KILN_TRY(check_tensors_go_together(b));
  KILN_TRY(add_operands(b));
  KILN_TRY(add_sequences(b));
  KILN_CHECK((int64_t)b->form->batches * b->form->heads <= ATTENTION_MOST,
             "%d sequences of %d heads pass the limit of 2^29 heads in all", b->form->batches,
             b->form->heads);
  if (is_given(b, MASK))
    KILN_TRY(add_mask(b));
  if (is_given(b, SINKS))
    KILN_TRY(add_per_head(b, SINKS, b->form->compute));
  KILN_TRY(add_results(b));
  b->problem->info.compute = b->form->compute;
  KILN_TRY(set_window(b));
  return set_numbers(b);
}

static kiln_status create(bool backward, const kiln_attention *desc, kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(desc);
  KILN_CHECK_RESERVED(desc, "kiln_attention");
  builder b = {.desc = *desc};
  KILN_TRY(kiln_problem_new(backward ? "attention_bwd" : "attention_fwd", NULL,
                            sizeof(attention_form), &b.problem));
  b.form = b.problem->form;
  b.form->backward = backward;
  b.form->compute = KILN_F32;
  return kiln_problem_finish(b.problem, build(&b), problem);
}

kiln_status kiln_problem_attention_fwd(const kiln_attention *desc, kiln_problem **problem) {
  return create(false, desc, problem);
}

kiln_status kiln_problem_attention_bwd(const kiln_attention *desc, kiln_problem **problem) {
  return create(true, desc, problem);
}
