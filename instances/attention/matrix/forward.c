/* A block takes a tile of queries through its keys. The waves divide the queries, or for a decode
 * step, which has too few, the keys of each step. */
#include "attention/gpu/merge.h"
#include "attention/gpu/softmax.h"
#include "attention/matrix/products.h"

static const design tiles = {.by = BY_QUERY,
                             .m = TILE_M,
                             .n = TILE_N,
                             .row_tensors = 1,
                             .rows_in_registers = REGISTERS,
                             .scored = {true, false},
                             .summed = {false, true}};

enum { WAVE_N = TILE_N / WAVES_N, SUMS = KILN_B2B_COUNT(HEAD_V) };

/* The waves that share rows hand their sums to the first, each lane to its like. */
KILN_GLUE void merge_waves(const attention_args *args, char *shared, online_softmax *state,
                           float *o) {
  enum { WORDS = SUMS + 2 * ROWS };
  float *own = (float *)shared + kiln_wave() * WORDS * KILN_WAVE + kiln_lane();
  kiln_sync();
  KILN_FOR (i, SUMS)
    own[i * KILN_WAVE] = o[i];
  KILN_FOR (slot, ROWS) {
    own[(SUMS + slot) * KILN_WAVE] = state->largest[slot];
    own[(SUMS + ROWS + slot) * KILN_WAVE] = state->sum[slot];
  }
  kiln_sync();
  KILN_NO_UNROLL
  for (int wave = 1; wave < (int)kiln_opaque(WAVES_N) && first_column(tiles) == 0; wave++) {
    const float *other = own + wave * WORDS * KILN_WAVE;
    float mine[ROWS], theirs[ROWS];
    KILN_FOR (slot, ROWS) {
      const float its = other[(SUMS + slot) * KILN_WAVE],
                  largest = larger(state->largest[slot], its);
      mine[slot] = power_of_two((state->largest[slot] - shift_for(largest)) * args->factor);
      theirs[slot] = power_of_two((its - shift_for(largest)) * args->factor);
      state->largest[slot] = largest;
      state->sum[slot] =
          state->sum[slot] * mine[slot] + other[(SUMS + ROWS + slot) * KILN_WAVE] * theirs[slot];
    }
    KILN_FOR (i, SUMS)
      o[i] = o[i] * mine[kiln_b2b_slot(i)] + other[i * KILN_WAVE] * theirs[kiln_b2b_slot(i)];
  }
}

KILN_GLUE void attend(const attention_args *args, const work *w, char *shared) {
  row_fragments q[2];
  stream keys;
  begin_item(args, tiles, w, shared, q, &keys);
  const wave_view view = view_of_wave(args, tiles, w);
  online_softmax softmax[MOST_GROUPS];
  wave_sums o = {{0}};
  KILN_FOR (group, MOST_GROUPS)
    softmax[group] = empty_softmax();
  cursor at = {0, w->first.column + first_column(tiles)};
  KILN_NO_UNROLL
  for (int step = 0; step < w->steps; step++, at.column += TILE_N) {
    const int stage = next_stage(args, tiles, w, shared, &keys);
    if (at.column >= view.outer.end || at.column + WAVE_N <= view.outer.begin)
      continue;
    wave_scores s;
    multiply_scores(tiles, 0, shared, stage, q[0], s);
    step_scales scales[MOST_GROUPS];
    KILN_FOR (group, MOST_GROUPS)
      to_logits(args, BY_QUERY, kept_work(shared), (lane_rows){top_of(tiles, group), view.inner},
                at, s[group], NULL, WAVE_N);
    KILN_FOR (group, MOST_GROUPS)
      scales[group] = update_maximum(args, &softmax[group], s[group], WAVE_N);
    KILN_FOR (group, MOST_GROUPS)
      apply_decay(o[group], scales[group].decay);
    KILN_FOR (group, MOST_GROUPS)
      update_sum(&softmax[group], &scales[group], s[group], WAVE_N);
    add_weighted(tiles, 1, shared, stage, s, o);
  }
  KILN_FOR (group, MOST_GROUPS) {
    if (WAVES_N > 1)
      merge_waves(args, shared, &softmax[group], o[group]);
    if (first_column(tiles) == 0)
      store_output(args, kept_work(shared), top_of(tiles, group), &softmax[group], o[group]);
  }
}

/* A decode step is short, and would wait in turn for its length, its pages' numbers and its keys.
 * The cache is coherent, so it may fetch the first two while the launch before is still running. */
KILN_GLUE void prefetch_indices(const attention_args *args) {
  const attention_form *form = &args->form;
  const attention_tensor *lengths = &form->tensor[SEQLENS_K], *table = &form->tensor[BLOCK_TABLE];
  const item_place place = place_of(&args->pass[BY_QUERY], kiln_block());
  const int batch = (int)kiln_divide(place.stream, args->pass[BY_QUERY].kv_heads);
  if (!has(form, SEQLENS_K) || has(form, CU_SEQLENS_Q) || batch >= form->batches)
    return;
  const int entry = kiln_thread() * 32;
  prefetch_to_l2((const int32_t *)lengths->data + offset_of(lengths, batch, 0, 0));
  if (has(form, BLOCK_TABLE) && (int64_t)entry * form->key_tokens < form->max_keys)
    prefetch_to_l2((const int32_t *)table->data + offset_of(table, batch, 0, entry));
}

KILN_KERNEL(run, plain_args) {
  KILN_DYNAMIC_SHARED(shared);
  if (WAVES_N > 1) {
    prefetch_args(&args->attention);
    prefetch_indices(&args->attention);
  }
  kiln_await_launch();
  kiln_admit_launch();
  work w;
  if (find_work(&args->attention, BY_QUERY, TILE_N, kiln_block(), &w))
    attend(&args->attention, &w, shared);
}
