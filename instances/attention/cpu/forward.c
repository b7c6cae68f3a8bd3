/* A thread keeps a tile of rows, and takes it through the keys, a block at a time:
 *
 *   S^T = K Q^T      P^T = exp(S^T - largest)      O^T += V^T P^T */
#include "attention/cpu/logits.h"
#include "attention/cpu/products.h"

typedef struct online_softmax {
  lanes largest[MOST_ROWS / LANES], sum[MOST_ROWS / LANES];
} online_softmax;

/* For one vector of rows: turns logits into weights, and scales what the rows have accumulated. */
static inline void softmax_step(matrix s, int keys, lanes *largest, lanes *sum, matrix o,
                                int value_dim) {
  lanes x[ABREAST], added = {0};
  fill(from_corner(s, keys, 0), ABREAST - 1, LANES, HIDDEN);
  KILN_FOR (j, ABREAST)
    x[j] = *largest;
  for (int key = 0; key < keys; key += ABREAST)
    KILN_FOR (j, ABREAST)
      x[j] = larger_lanes(x[j], *vector_at(s, key + j, 0));
  const lanes found = larger_lanes(larger_lanes(x[0], x[1]), larger_lanes(x[2], x[3]));
  const lanes shift = select_lanes(found == HIDDEN, (lanes){0}, found);
  for (int key = 0; key < keys; key += ABREAST) {
    KILN_FOR (j, ABREAST)
      x[j] = *vector_at(s, key + j, 0) - shift;
    exponentials(x);
    KILN_FOR (j, ABREAST)
      *vector_at(s, key + j, 0) = x[j];
    added += (x[0] + x[1]) + (x[2] + x[3]);
  }
  KILN_FOR (j, ABREAST)
    x[j] = *largest - shift;
  exponentials(x);
  for (int d = 0; d < value_dim; d++)
    *vector_at(o, d, 0) *= x[0];
  *sum = *sum * x[0] + added;
  *largest = found;
}

/* The panel of rows from `first` on, with those keys of the block that it sees. */
static void attend_panel(const work *w, const row_tile *tile, int first, range block,
                         online_softmax *state) {
  const attention_form *form = &w->args->form;
  const int count = least_of(PANEL, tile->count - first), width = (int)kiln_round_up(count, LANES);
  const range seen = keys_of(w, tile->at + first, count, block);
  const int keys = seen.end - seen.begin;
  if (keys == 0)
    return;
  const matrix s = matrix_of(w, SCORES), o = from_corner(matrix_of(w, RESULTS_T), 0, first);
  multiply(&(product){.a = from_corner(matrix_of(w, KEYS), seen.begin - block.begin, 0),
                      .b = from_corner(matrix_of(w, QUERIES_T), 0, first),
                      .c = s,
                      .lines = keys,
                      .columns = width,
                      .depth = form->dim,
                      .factor = (compute_t)w->args->scale});
  to_logits(w, &(scores){s, true, tile->at + first, count, seen}, NULL);
  for (int i = 0; i < width; i += LANES)
    softmax_step(from_corner(s, 0, i), keys, &state->largest[(first + i) / LANES],
                 &state->sum[(first + i) / LANES], from_corner(o, 0, i), form->value_dim);
  multiply(&(product){.a = from_corner(matrix_of(w, VALUES), seen.begin - block.begin, 0),
                      .b = s,
                      .c = o,
                      .transposes_a = true,
                      .adds = true,
                      .lines = form->value_dim,
                      .columns = width,
                      .depth = keys});
}

static void write_results(const work *w, const row_tile *tile, online_softmax *state) {
  const attention_form *form = &w->args->form;
  /* Each row's lse and weight take the places of its largest logit and its sum. */
  compute_t *largest = (compute_t *)state->largest, *sum = (compute_t *)state->sum;
  for (int i = 0; has(form, SINKS) && i < tile->count; i++) {
    const row_end end = end_row(largest[i], sum[i], sink_of(form, tile->at[i].head));
    largest[i] = end.lse, sum[i] = end.weight;
  }
  KILN_SIMD_FOR (i, has(form, SINKS) ? 0 : kiln_round_up(tile->count, LANES)) {
    const row_end end = end_row(largest[i], sum[i], HIDDEN);
    largest[i] = end.lse, sum[i] = end.weight;
  }
  const matrix o = transposed_results(w, tile, O);
  for (int i = 0; i < tile->count; i++) {
    if (i + ROWS_AHEAD < tile->count)
      prefetch_row(form, O, row_offset(w, O, tile->at[i + ROWS_AHEAD]));
    write_row(form, O, row_offset(w, O, tile->at[i]), from_corner(o, i, 0).data, sum[i]);
    store_element(&form->tensor[LSE], row_offset(w, LSE, tile->at[i]), largest[i]);
  }
}

static void attend_tile(const work *w, const row_tile *tile) {
  const attention_form *form = &w->args->form;
  const int width = (int)kiln_round_up(tile->count, LANES);
  online_softmax state;
  fill((matrix){(compute_t *)state.largest, 0}, 1, width, HIDDEN);
  fill((matrix){(compute_t *)state.sum, 0}, 1, width, 0);
  read_tile(w, tile, Q, QUERIES);
  fill(matrix_of(w, RESULTS_T), padded_dim(form, O), width, 0);
  const range all = keys_of(w, tile->at, tile->count, (range){0, w->of.keys});
  for (range block = {0, all.begin}; block.end < all.end;) {
    block = block_from(w, block.end, all);
    read_keys(w, block, all.end);
    for (int first = 0; first < tile->count; first += PANEL)
      attend_panel(w, tile, first, block, &state);
  }
  write_results(w, tile, &state);
}

static void attend(const work *w) {
  take_tiles(w, attend_tile);
}

KILN_CPU_KERNEL(run, cpu_args) {
  take_items(args, team, attend, NULL);
}
