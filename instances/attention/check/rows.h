/* Attention in float64, one row of a result at a time, with how far a right kernel may be from it.
 * docs/verification.md gives the bounds. */
#ifndef KILN_ATTENTION_CHECK_ROWS_H
#define KILN_ATTENTION_CHECK_ROWS_H

#include "attention/check/view.h"
#include "kiln/check/estimate.h"

/* A query's o, and then its lse. */
void attention_forward_row(const attention_view *view, const view_sequence *in, int64_t head,
                           int64_t query, kiln_bounded *results);
/* A query's dq. */
void attention_query_gradient(const attention_view *view, const view_sequence *in, int64_t head,
                              int64_t query, kiln_bounded *results);
/* A key's dk, and then its dv. */
void attention_key_gradients(const attention_view *view, const view_sequence *in, int64_t kv_head,
                             int64_t key, kiln_bounded *results);
kiln_bounded attention_sink_gradient(const attention_view *view, int64_t head);

#endif
