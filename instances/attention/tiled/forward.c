#include "attention/gpu/merge.h"
#include "attention/tiled/tiles.h"
#include "kiln/kernel/reduce.h"

typedef struct online_softmax {
  compute_t largest[OWN_ROWS], sum[OWN_ROWS];
} online_softmax;

KILN_GLUE void softmax_step(online_softmax *state, own_scores s, own_sums o) {
  KILN_FOR (i, OWN_ROWS) {
    compute_t largest = state->largest[i], sum = 0;
    KILN_FOR (j, OWN_COLUMNS)
      largest = larger(largest, s[i][j]);
    largest = KILN_WAVE_REDUCE(larger, largest, SIDE);
    const compute_t decay = exponential(state->largest[i] - shift_for(largest));
    KILN_FOR (j, OWN_COLUMNS)
      sum += s[i][j] = exponential(s[i][j] - shift_for(largest));
    state->largest[i] = largest;
    state->sum[i] = state->sum[i] * decay + sum;
    KILN_FOR (at, PIECES * RUN)
      o[at / RUN][i][at % RUN] *= decay;
  }
}

KILN_GLUE void attend(const attention_args *args, const work *w, shared_tiles *shared) {
  const attention_form *form = &args->form;
  const attention_pass *pass = &args->pass[BY_QUERY];
  online_softmax softmax = {};
  own_sums o = {{{0}}};
  KILN_FOR (i, OWN_ROWS)
    softmax.largest[i] = HIDDEN;
  find_rows(args, BY_QUERY, w, shared);
  cursor at = w->first;
  KILN_NO_UNROLL
  for (int step = 0; step < w->steps; step++, at.column += TILE_N) {
    own_scores s;
    find_columns(form, BY_QUERY, w, at, shared);
    multiply_scores(form, BY_QUERY, 0, shared, s);
    to_logits(args, BY_QUERY, w, at, shared, s, NULL);
    softmax_step(&softmax, s, o);
    add_weighted(form, BY_QUERY, 1, w, shared, s, o);
  }
  KILN_FOR (i, OWN_ROWS) {
    const row own = row_at(args, BY_QUERY, w, own_row(i));
    const bool sinks = own.has_result && pass->splits.size == 1;
    const row_end end =
        end_row(softmax.largest[i], KILN_WAVE_REDUCE(KILN_SUM, softmax.sum[i], SIDE),
                sinks ? sink_of(form, own.head) : HIDDEN);
    KILN_FOR (d, PIECES * RUN)
      o[d / RUN][i][d % RUN] *= end.weight;
    if (own.has_result && w->slice == 0 && own_column(0) == 0)
      store_element(&pass->result[1], result_offset(args, BY_QUERY, 1, w, own), end.lse);
  }
  store_sums(args, BY_QUERY, 0, form->value_dim, w, shared, o);
}

KILN_KERNEL(run, plain_args) {
  KILN_SHARED(shared_tiles, shared, 1);
  kiln_await_launch();
  kiln_admit_launch();
  work w;
  EACH_ITEM(w, &args->attention, BY_QUERY)
  attend(&args->attention, &w, shared);
}
