#include "attention/gpu/prepare.h"
#include "attention/tiled/tiles.h"

/* A query's -lse, or its o . do, as `prepare` stored them. */
KILN_GLUE compute_t statistic(const attention_args *args, int by, const work *w, cursor at, int i,
                              int j, int which) {
  const row own = row_at(args, by, w, own_row(i));
  const int column = at.column + own_column(j);
  const attention_tensor *stats = &args->stats;
  if (by == BY_KEY ? column >= w->columns.end : !own.has_data)
    return 0;
  return (
      (const compute_t *)stats->data)[which + (by == BY_KEY ? offset_of(stats, w->batch, at.head,
                                                                        w->column_start + column)
                                                            : row_offset(stats, w, own))];
}

#define EACH_SCORE(i, j)                                                                           \
  KILN_FOR (i, OWN_ROWS)                                                                           \
    KILN_FOR (j, OWN_COLUMNS)

KILN_GLUE void sum_gradients(const attention_args *args, int by, const work *w,
                             shared_tiles *shared) {
  const attention_form *form = &args->form;
  own_sums of_scores = {{{0}}}, of_values = {{{0}}};
  find_rows(args, by, w, shared);
  cursor at = w->first;
  KILN_NO_UNROLL
  for (int step = 0; step < w->steps; step++, advance(&at, by, TILE_N, w->columns)) {
    own_scores s, dp;
    find_columns(form, by, w, at, shared);
    multiply_scores(form, by, 0, shared, s);
    multiply_scores(form, by, 1, shared, dp);
    EACH_SCORE(i, j)
    dp[i][j] -= statistic(args, by, w, at, i, j, 1);
    to_logits(args, by, w, at, shared, s, dp);
    EACH_SCORE(i, j) {
      s[i][j] = exponential(s[i][j] + statistic(args, by, w, at, i, j, 0));
      dp[i][j] *= s[i][j];
    }
    add_weighted(form, by, 0, w, shared, dp, of_scores);
    if (by == BY_KEY)
      add_weighted(form, by, 1, w, shared, s, of_values);
  }
  KILN_FOR (i, PIECES * OWN_ROWS * RUN)
    of_scores[i / RUN / OWN_ROWS][i / RUN % OWN_ROWS][i % RUN] *= (compute_t)args->scale;
  store_sums(args, by, 0, form->dim, w, shared, of_scores);
  if (by == BY_KEY)
    store_sums(args, by, 1, form->value_dim, w, shared, of_values);
}

KILN_GLUE void run_pass(const attention_args *args, int kernel, int by) {
  KILN_SHARED(shared_tiles, shared, 1);
  begin_backward_pass(kernel);
  work w;
  EACH_ITEM(w, args, by)
  sum_gradients(args, by, &w, shared);
  end_backward_pass(kernel);
}

KILN_KERNEL(dkv, plain_args) {
  run_pass(&args->attention, DKV_KERNEL, BY_KEY);
}

KILN_KERNEL(dq, plain_args) {
  run_pass(&args->attention, DQ_KERNEL, BY_QUERY);
}
