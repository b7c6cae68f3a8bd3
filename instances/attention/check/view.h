/* An attention problem as its reference reads it: from the tensors' names and the line's keys. */
#ifndef KILN_ATTENTION_CHECK_VIEW_H
#define KILN_ATTENTION_CHECK_VIEW_H

#include "kiln/check.h"

typedef struct view_tensor {
  const kiln_operand *operand; /* NULL if the problem has no such input */
  void *data;
  bool given; /* its values are the user's */
} view_tensor;

typedef struct attention_view {
  const kiln_case *on;
  view_tensor q, k, v, mask, sinks, seqlens_k, table, cu_q, cu_k, o, dout, lse;
  int64_t batches, heads, kv_heads, dim, value_dim, max_queries, max_keys;
  int64_t left, right; /* -1 is no bound */
  bool backward, top_left;
  double scale, softcap;
  /* NULL, or the value of each code of q's type, if that has 16 bits. It only saves time. */
  const double *codes;
} attention_view;

typedef struct view_sequence {
  int64_t batch, queries, keys, key_room, query_start, key_start;
} view_sequence;

/* Only the sizes are there if the case has no values. */
attention_view view_of(const kiln_case *on);
view_sequence view_sequence_at(const attention_view *view, int64_t batch);
/* The sequence that has a packed token, and its place there. With none, the batch is -1. */
view_sequence view_sequence_of(const attention_view *view, bool of_key, int64_t *token);

/* The first key that a query sees, and the one after its last. */
void view_window(const attention_view *view, const view_sequence *in, int64_t query, int64_t *begin,
                 int64_t *end);
/* The offset of a row of q, o, do or their like, and of one of k or v. */
int64_t view_query_row(const view_tensor *tensor, const view_sequence *in, int64_t head,
                       int64_t query);
int64_t view_key_row(const attention_view *view, const view_tensor *tensor, const view_sequence *in,
                     int64_t head, int64_t key);
int64_t view_lse_offset(const attention_view *view, const view_sequence *in, int64_t head,
                        int64_t query);
void view_read_row(const attention_view *view, const view_tensor *tensor, int64_t offset,
                   double *values);
double view_value(const view_tensor *tensor, int64_t offset);
/* What the mask adds to a score: -infinity where a bool one hides it. */
double view_mask(const attention_view *view, int64_t batch, int64_t head, int64_t query,
                 int64_t key);

/* The reference's `complete`: see inputs.c. */
void attention_complete(const kiln_case *on);

#endif
