/* P and dS of a wave's 16 rows, from S and dP in the registers of its matrix cores:
 *
 *   P = exp(logits - lse)      dS = P (dP - o . do)
 *   dq = scale dS k            dk = scale dS^T q        dv = P^T do */
#ifndef KILN_ATTENTION_GPU_GRADIENTS_H
#define KILN_ATTENTION_GPU_GRADIENTS_H

#include "attention/gpu/results.h"

/* What one kernel sums. All are constants. */
typedef struct gradient_pass {
  int by;
  bool of_scores; /* dq or dk, which need dP and dS */
  bool of_values; /* dv */
} gradient_pass;

/* With APART, the accumulators of dk and dv do not fit the registers together. */
static inline gradient_pass pass_of(int kernel) {
  return (gradient_pass){.by = kernel == DQ_KERNEL ? BY_QUERY : BY_KEY,
                         .of_scores = kernel != DV_KERNEL,
                         .of_values = kernel == (APART ? DV_KERNEL : DKV_KERNEL)};
}

/* One query's, as `prepare` stores them. */
typedef struct query_stats {
  _Alignas(8) float negated_lse;
  float delta;
} query_stats;

KILN_GLUE const query_stats *stats_at(const attention_args *args, int batch, int head, int token) {
  return (const query_stats *)((const float *)args->stats.data +
                               offset_of(&args->stats, batch, head, token));
}

KILN_GLUE void load_row_stats(const attention_args *args, const work *w, int top,
                              query_stats stats[ROWS]) {
  KILN_FOR (slot, ROWS) {
    const row own = row_in(args, BY_QUERY, w, top, slot);
    const kiln_vector words =
        own.has_data
            ? kiln_vector_load(stats_at(args, w->batch, own.head, w->row_start + own.token), 8)
            : (kiln_vector){0};
    stats[slot] = (query_stats){kiln_as_f32(words[0]), kiln_as_f32(words[1])};
  }
}

/* Over queries `stats` has the lane's rows. Over keys it has the step's columns, in shared memory.
 */
KILN_GLUE query_stats stats_for(int by, const query_stats *stats, int i) {
  if (by == BY_QUERY)
    return stats[kiln_b2b_slot(i)];
  const int pair = KILN_B2B_RUN > 1 ? i % 2 : 0;
  const kiln_vector words = kiln_vector_load(
      stats + kiln_b2b_lane_column() + kiln_b2b_column(i - pair), KILN_B2B_RUN > 1 ? 16 : 8);
  return (query_stats){kiln_as_f32(words[2 * pair]), kiln_as_f32(words[2 * pair + 1])};
}

/* Turns S into P. With SCORE_MOD it needs dP too, which takes up the softcap's derivative. */
KILN_GLUE void to_probabilities(const attention_args *args, gradient_pass pass, const work *w,
                                lane_rows rows, cursor at, const query_stats *stats, float *s,
                                float *dp, int n) {
  KILN_FOR (i, KILN_B2B_COUNT(n))
    if (SCORE_MOD && pass.of_scores)
      dp[i] -= stats_for(pass.by, stats, i).delta;
  to_logits(args, pass.by, w, rows, at, s, pass.of_scores ? dp : NULL, n);
  KILN_FOR (i, KILN_B2B_COUNT(n)) {
    const float negated_lse = stats_for(pass.by, stats, i).negated_lse;
    /* A mask's values may be too large to scale before they cancel. */
    s[i] = SCORE_MOD ? exponential(s[i] + negated_lse)
                     : power_of_two(kiln_fma_f32(s[i], args->factor, negated_lse));
  }
}

/* Then turns dP into dS. */
KILN_GLUE void to_score_gradients(gradient_pass pass, const query_stats *stats, const float *p,
                                  float *dp, int n) {
  KILN_FOR (i, KILN_B2B_COUNT(n))
    dp[i] = p[i] * (SCORE_MOD ? dp[i] : dp[i] - stats_for(pass.by, stats, i).delta);
}

KILN_GLUE void store_gradients(const attention_args *args, gradient_pass pass, const work *w,
                               int top, const float *of_scores, const float *of_values) {
  row own[ROWS];
  float scales[ROWS], ones[ROWS];
  KILN_FOR (slot, ROWS)
    own[slot] = row_in(args, pass.by, w, top, slot), scales[slot] = args->result_scale,
    ones[slot] = 1;
  if (pass.of_scores)
    store_rows(args, pass.by, 0, w, own, args->form.dim, of_scores, HEAD_K, scales);
  if (pass.of_values)
    store_rows(args, pass.by, 1, w, own, args->form.value_dim, of_values, HEAD_V, ones);
}

#endif
