/* A thread keeps a tile of rows, and takes it through the keys, a block at a time:
 *
 *   P^T = exp(K Q^T - lse)      dS^T = P^T (V dO^T - o . do)
 *   dQ^T += K^T dS^T            dK += dS^T Q            dV += P^T dO
 *
 * Each part of a key head has sums of its own for dk and dv, which are added in a fixed order. */
#include "attention/cpu/logits.h"
#include "attention/cpu/products.h"

typedef struct row_stats {
  lanes negated_lse[MOST_ROWS / LANES], delta[MOST_ROWS / LANES];
} row_stats;

/* A line of the sums has dk, and then dv. */
static matrix key_sums(const work *w, int part, int role) {
  return (matrix){sums_of(w, part) + (role == DV ? padded_dim(&w->args->form, DK) : 0),
                  w->args->sums_pitch};
}

/* o . do of a row. It overwrites the values. */
static compute_t delta_of(const work *w, row of, const compute_t *dout) {
  compute_t *o = matrix_of(w, VALUES).data;
  read_row(&w->args->form, O, row_offset(w, O, of), o);
  lanes sum = {0};
  for (int d = 0; d < w->args->form.value_dim; d += LANES)
    sum += *(const lanes *)(o + d) * *(const lanes *)(dout + d);
  return sum_of(sum);
}

static compute_t negated_lse_of(const work *w, row of) {
  return negated(load_element(&w->args->form.tensor[LSE], row_offset(w, LSE, of)));
}

/* Turns S into P, and dP into dS. The few lines after the last key get P = 0. */
static inline void to_gradients(const work *w, const scores *s, matrix dp, const lanes *negated_lse,
                                const lanes *delta) {
  const int keys = s->keys.end - s->keys.begin;
  const matrix p = s->all;
  for (int i = 0; i < s->count; i += LANES) {
    const lanes own = delta[i / LANES];
    for (int key = 0; key < keys; key++)
      *vector_at(dp, key, i) -= own;
  }
  to_logits(w, s, dp.data);
  fill(from_corner(p, keys, 0), kiln_round_up(keys, ABREAST) - keys, s->count, HIDDEN);
  for (int i = 0; i < s->count; i += LANES) {
    const lanes own = negated_lse[i / LANES];
    for (int key = 0; key < keys; key += ABREAST) {
      lanes x[ABREAST];
      KILN_FOR (j, ABREAST)
        x[j] = *vector_at(p, key + j, i) + own;
      exponentials(x);
      KILN_FOR (j, ABREAST)
        *vector_at(p, key + j, i) = x[j], *vector_at(dp, key + j, i) *= x[j];
    }
  }
}

/* P and dS of the panel of rows from `first` on, and what they add to dq. */
static void take_panel(const work *w, const row_tile *tile, int first, range block,
                       const row_stats *stats) {
  const attention_form *form = &w->args->form;
  const int count = least_of(PANEL, tile->count - first), width = (int)kiln_round_up(count, LANES);
  const range seen = keys_of(w, tile->at + first, count, block);
  const int keys = seen.end - seen.begin, skipped = keys ? seen.begin - block.begin : 0;
  const int lines = block.end - block.begin + ABREAST - 1;
  matrix made[2];
  KILN_FOR (which, 2) {
    const matrix whole = from_corner(matrix_of(w, which ? SCORE_GRADIENTS : SCORES), 0, first);
    fill(whole, skipped, width, 0);
    fill(from_corner(whole, skipped + keys, 0), lines - skipped - keys, width, 0);
    made[which] = from_corner(whole, skipped, 0);
    multiply(&(product){.a = from_corner(matrix_of(w, KEYS + which), skipped, 0),
                        .b = from_corner(matrix_of(w, which ? DOUT_T : QUERIES_T), 0, first),
                        .c = made[which],
                        .lines = keys,
                        .columns = width,
                        .depth = dim_of(form, K + which),
                        .factor = which ? 1 : (compute_t)w->args->scale});
  }
  if (keys == 0)
    return;
  to_gradients(w, &(scores){made[0], true, tile->at + first, count, seen}, made[1],
               stats->negated_lse + first / LANES, stats->delta + first / LANES);
  multiply(&(product){.a = from_corner(matrix_of(w, KEYS), skipped, 0),
                      .b = made[1],
                      .c = from_corner(matrix_of(w, RESULTS_T), 0, first),
                      .transposes_a = true,
                      .adds = true,
                      .lines = form->dim,
                      .columns = width,
                      .depth = keys});
}

static void add_to_keys(const work *w, const row_tile *tile, range block) {
  int first = 0, end = tile->count;
  while (first < end && tile->at[first].token + w->of.sees.high < block.begin)
    first++;
  while (end > first && tile->at[end - 1].token + w->of.sees.low >= block.end)
    end--;
  KILN_FOR (which, 2)
    multiply(&(product){.a = from_corner(matrix_of(w, which ? SCORES : SCORE_GRADIENTS), 0, first),
                        .b = from_corner(matrix_of(w, which ? DOUT : QUERIES), first, 0),
                        .c = from_corner(key_sums(w, w->part, DK + which), block.begin, 0),
                        .adds = true,
                        .lines = block.end - block.begin,
                        .columns = padded_dim(&w->args->form, DK + which),
                        .depth = end - first});
}

static void take_tile(const work *w, const row_tile *tile) {
  const attention_form *form = &w->args->form;
  const int width = (int)kiln_round_up(tile->count, LANES);
  read_tile(w, tile, Q, QUERIES);
  read_tile(w, tile, DO, DOUT);
  row_stats stats;
  for (int i = 0; i < width; i++) {
    const bool exists = i < tile->count;
    if (i + ROWS_AHEAD < tile->count)
      prefetch_row(form, O, row_offset(w, O, tile->at[i + ROWS_AHEAD]));
    stats.negated_lse[i / LANES][i % LANES] = exists ? negated_lse_of(w, tile->at[i]) : HIDDEN;
    stats.delta[i / LANES][i % LANES] =
        exists ? delta_of(w, tile->at[i], from_corner(matrix_of(w, DOUT), i, 0).data) : 0;
  }
  fill(matrix_of(w, RESULTS_T), padded_dim(form, DQ), width, 0);
  const range all = keys_of(w, tile->at, tile->count, (range){0, w->of.keys});
  for (range block = {0, all.begin}; block.end < all.end;) {
    block = block_from(w, block.end, all);
    read_keys(w, block, all.end);
    for (int first = 0; first < tile->count; first += PANEL)
      take_panel(w, tile, first, block, &stats);
    add_to_keys(w, tile, block);
  }
  const matrix dq = transposed_results(w, tile, DQ);
  for (int i = 0; i < tile->count; i++)
    write_row(form, DQ, row_offset(w, DQ, tile->at[i]), from_corner(dq, i, 0).data,
              (compute_t)w->args->scale);
}

static void take_part(const work *w) {
  fill(key_sums(w, w->part, DK), 1, w->of.key_room * w->args->sums_pitch, 0);
  take_tiles(w, take_tile);
}

static void write_key_gradients(const work *w) {
  const attention_form *form = &w->args->form;
  const int64_t pitch = w->args->sums_pitch;
  const kiln_span share = kiln_part_of(w->of.key_room, w->part, w->args->parts);
  for (int key = (int)share.begin; key < share.end; key++) {
    compute_t *total = w->sums + key * pitch;
    for (int part = 1; part < w->args->parts; part++) {
      const compute_t *more = sums_of(w, part) + key * pitch;
      KILN_SIMD_FOR (d, pitch)
        total[d] += more[d];
    }
    KILN_FOR (which, 2)
      write_row(form, DK + which, key_offset(w, DK + which, key),
                from_corner(key_sums(w, 0, DK + which), key, 0).data,
                which ? 1 : (compute_t)w->args->scale);
  }
}

static void write_sink_gradient(const cpu_args *args, const kiln_team *team, int head) {
  const attention_form *form = &args->form;
  double total = 0;
  for (int64_t batch = 0; batch < form->batches; batch++) {
    const work w = work_at(args, team, batch * form->kv_heads * args->parts);
    compute_t *dout = matrix_of(&w, DOUT).data;
    for (row own = {head, 0}; own.token < w.of.queries; own.token++) {
      read_row(form, DO, row_offset(&w, DO, own), dout);
      total -= exponential(sink_of(form, head) + negated_lse_of(&w, own)) * delta_of(&w, own, dout);
    }
  }
  store_element(&form->tensor[DSINKS], offset_of(&form->tensor[DSINKS], 0, head, 0),
                (compute_t)total);
}

KILN_CPU_KERNEL(run, cpu_args) {
  take_items(args, team, take_part, write_key_gradients);
  for (int head = team->thread; has(&args->form, DSINKS) && head < args->form.heads;
       head += team->threads)
    write_sink_gradient(args, team, head);
}
