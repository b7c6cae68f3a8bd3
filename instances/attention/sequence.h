/* Finds one sequence's tokens, for GPU and CPU kernels alike.
 *
 * Lengths, offsets and pages come from the device's memory, and may be wrong. Each is clamped to
 * the tensors, so that no value leads outside them. */
#ifndef KILN_ATTENTION_SEQUENCE_H
#define KILN_ATTENTION_SEQUENCE_H

#include "attention/op/form.h"

/* Row i sees the columns from i + low to i + high. */
typedef struct band {
  int low, high;
} band;

typedef struct sequence {
  int queries, keys;
  int key_room;               /* the keys that have a gradient: those past seqlens_k get 0 */
  int query_start, key_start; /* in packed tensors; otherwise 0 */
  band sees;                  /* with the queries as rows */
} sequence;

/* From `begin` up to `end`. */
typedef struct range {
  int begin, end;
} range;

static inline int least_of(int a, int b) {
  return a < b ? a : b;
}

static inline int most_of(int a, int b) {
  return a > b ? a : b;
}

static inline int clamped(int value, int least, int most) {
  return least_of(most_of(value, least), most);
}

static inline int64_t offset_of(const attention_tensor *tensor, int batch, int head, int token) {
  return batch * tensor->strides[BATCH] + head * tensor->strides[HEAD] +
         token * tensor->strides[TOKEN];
}

static inline int entry_of(const attention_form *form, int role, int batch, int token) {
  const attention_tensor *tensor = &form->tensor[role];
  return ((const int32_t *)tensor->data)[offset_of(tensor, batch, 0, token)];
}

/* The size along TOKEN of the tensors that cu_seqlens_q, or cu_seqlens_k, packs. */
static inline int tokens_of(const attention_form *form, int offsets) {
  return offsets == CU_SEQLENS_Q ? form->query_tokens : form->key_tokens;
}

static inline int start_of(const attention_form *form, int offsets, int batch) {
  return clamped(entry_of(form, offsets, batch, 0), 0, tokens_of(form, offsets));
}

static inline range tokens_in(const attention_form *form, int offsets, int batch) {
  const int most = offsets == CU_SEQLENS_Q ? form->max_queries : form->max_keys;
  if (!has(form, offsets))
    return (range){0, most};
  const int start = start_of(form, offsets, batch);
  return (range){start, clamped(start_of(form, offsets, batch + 1), start, start + most)};
}

static inline band band_of(const attention_form *form, int queries, int keys) {
  const int shift = form->top_left ? 0 : keys - queries;
  return (band){most_of(shift - form->left, -queries), least_of(shift + form->right, keys)};
}

/* The same with the keys as rows. */
static inline band transposed(band of) {
  return (band){-of.high, -of.low};
}

/* The columns that any of some rows sees. */
static inline range seen_by(band sees, range rows, int columns) {
  const int begin = clamped(rows.begin + sees.low, 0, columns);
  return (range){begin, clamped(rows.end + sees.high, begin, columns)};
}

KILN_GLUE sequence sequence_at(const attention_form *form, int batch) {
  const range queries = tokens_in(form, CU_SEQLENS_Q, batch),
              keys = tokens_in(form, CU_SEQLENS_K, batch);
  sequence found = {.queries = queries.end - queries.begin,
                    .keys = keys.end - keys.begin,
                    .key_room = keys.end - keys.begin,
                    .query_start = queries.begin,
                    .key_start = keys.begin};
  if (has(form, SEQLENS_K))
    found.keys = clamped(entry_of(form, SEQLENS_K, batch, 0), 0, found.keys);
  found.sees = band_of(form, found.queries, found.keys);
  return found;
}

/* Where a token lies along a tensor's BATCH and TOKEN. */
typedef struct location {
  int batch, token;
} location;

static inline location locate_in_pages(const attention_form *form, int batch, int key) {
  const int entry =
      (int)kiln_magic_div32((uint32_t)key, form->page_size.magic32, form->page_size.shift);
  return (location){clamped(entry_of(form, BLOCK_TABLE, batch, entry), 0, form->pages - 1),
                    key - entry * form->key_tokens};
}

/* `key` must be below the sequence's length. */
static inline location locate_key(const attention_form *form, int batch, int key_start, int key) {
  return has(form, BLOCK_TABLE) ? locate_in_pages(form, batch, key)
                                : (location){batch, key_start + key};
}

#endif
