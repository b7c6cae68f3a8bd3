/* Each pass works out S and dP for a tile of rows, a step at a time, and adds their products to the
 * rows' gradients. */
#include "attention/gpu/gradients.h"
#include "attention/gpu/prepare.h"
#include "attention/matrix/products.h"

static inline design design_of(gradient_pass pass) {
  const bool by_key = pass.by == BY_KEY;
  return (design){.by = pass.by,
                  .m = by_key ? (int)KEY_TILE_M : (int)TILE_M,
                  .n = by_key ? (int)KEY_TILE_N : (int)TILE_N,
                  .row_tensors = 1 + pass.of_scores,
                  .rows_in_registers = by_key ? (bool)KEY_REGISTERS : (bool)REGISTERS,
                  .scored = {true, pass.of_scores},
                  .summed = {pass.of_scores, pass.of_values}};
}

KILN_GLUE void sum_gradients(const attention_args *args, gradient_pass pass, const work *w,
                             char *shared) {
  const design of = design_of(pass);
  row_fragments fragments[2];
  stream columns;
  begin_item(args, of, w, shared, fragments, &columns);
  const wave_view view = view_of_wave(args, of, w);
  query_stats own[MOST_GROUPS][ROWS];
  KILN_FOR (group, groups_of(of))
    if (of.by == BY_QUERY)
      load_row_stats(args, w, top_of(of, group), own[group]);
  wave_sums of_scores = {{0}}, of_values = {{0}};
  cursor at = w->first;
  KILN_NO_UNROLL
  for (int step = 0; step < w->steps; step++, advance(&at, of.by, of.n, w->columns)) {
    const int stage = next_stage(args, of, w, shared, &columns);
    if (at.column >= view.outer.end || at.column + of.n <= view.outer.begin)
      continue;
    wave_scores s, dp;
    multiply_scores(of, 0, shared, stage, fragments[0], s);
    if (pass.of_scores)
      multiply_scores(of, 1, shared, stage, fragments[1], dp);
    KILN_FOR (group, groups_of(of)) {
      const query_stats *stats =
          of.by == BY_KEY ? (const query_stats *)(shared + stage + stats_in(of)) : own[group];
      to_probabilities(args, pass, kept_work(shared), (lane_rows){top_of(of, group), view.inner},
                       at, stats, s[group], dp[group], of.n);
      if (pass.of_scores)
        to_score_gradients(pass, stats, s[group], dp[group], of.n);
    }
    if (pass.of_values)
      add_weighted(of, 1, shared, stage, s, of_values);
    if (pass.of_scores)
      add_weighted(of, 0, shared, stage, dp, of_scores);
  }
  KILN_FOR (group, groups_of(of))
    store_gradients(args, pass, kept_work(shared), top_of(of, group), of_scores[group],
                    of_values[group]);
}

KILN_GLUE void run_pass(const attention_args *args, int kernel) {
  KILN_DYNAMIC_SHARED(shared);
  const gradient_pass pass = pass_of(kernel);
  begin_backward_pass(kernel);
  work w;
  if (find_work(args, pass.by, design_of(pass).n, kiln_block(), &w))
    sum_gradients(args, pass, &w, shared);
  end_backward_pass(kernel);
}

KILN_KERNEL(dkv, plain_args) {
  run_pass(&args->attention, DKV_KERNEL);
}

KILN_KERNEL(dv, plain_args) {
  if (APART)
    run_pass(&args->attention, DV_KERNEL);
}

KILN_KERNEL(dq, plain_args) {
  run_pass(&args->attention, DQ_KERNEL);
}
