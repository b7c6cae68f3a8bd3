/* A few rows meet a long cache, which is read once, in place. Vectors run along the head size. The
 * parts of a key head split its keys. */
#include "attention/cpu/logits.h"

/* So many accumulators cover a few rows, each with as many keys or vectors as that leaves room for.
 */
enum { ACCUMULATORS = 8, FEW_ROWS = 4 };

typedef struct key_block {
  range keys;
  const type_t *at[2][TILE_N]; /* the rows of k and of v. Past the last key, that one again */
} key_block;

static inline lanes widened(const type_t *from) {
  lanes values;
  KILN_FOR (i, LANES)
    values[i] = kiln_load_f32(TYPE, from, i);
  return values;
}

/* A line of the sums has o, and then the row's largest logit and its sum. */
static inline matrix row_sums(const work *w, int part) {
  return (matrix){sums_of(w, part), w->args->sums_pitch};
}

static void find_block(const work *w, int first, int end, key_block *block) {
  const attention_form *form = &w->args->form;
  block->keys = (range){first, least_of(first + TILE_N, end)};
  for (int j = 0; j < TILE_N && first < end; j++) {
    const location in = locate_key(form, w->batch, w->of.key_start, least_of(first + j, end - 1));
    KILN_FOR (which, 2)
      block->at[which][j] = (const type_t *)form->tensor[K + which].data +
                            offset_of(&form->tensor[K + which], in.batch, w->kv_head, in.token);
  }
}

/* Each line that it reads of `block`, it asks for in `next`. */
KILN_GLUE void multiply_scores(const work *w, const key_block *block, const key_block *next,
                               int first, int rows) {
  const matrix q = from_corner(matrix_of(w, QUERIES), first, 0),
               s = from_corner(matrix_of(w, SCORES), first, 0);
  const int together = ACCUMULATORS / rows, dim = w->args->form.dim;
  const float scale = (float)w->args->scale;
  for (int key = 0; key < block->keys.end - block->keys.begin; key += together) {
    lanes acc[ACCUMULATORS] = {};
    KILN_NO_UNROLL
    for (int d = 0; d < dim; d += LANES) {
      KILN_FOR (j, together) {
        const lanes k = widened(block->at[0][key + j] + d);
        kiln_prefetch(next->at[0][key + j] + d, 0);
        KILN_FOR (i, rows)
          acc[i * together + j] += k * *(const lanes *)(q.data + i * q.pitch + d);
      }
    }
    KILN_FOR (i, ACCUMULATORS)
      s.data[i / together * s.pitch + key + i % together] = scale * sum_of(acc[i]);
  }
}

KILN_GLUE void add_columns(const key_block *block, const key_block *next, matrix p, matrix o, int d,
                           int rows, int vectors) {
  lanes acc[ACCUMULATORS] = {};
  KILN_NO_UNROLL
  for (int key = 0; key < block->keys.end - block->keys.begin; key++) {
    KILN_FOR (j, vectors) {
      const lanes v = widened(block->at[1][key] + d + j * LANES);
      if (j * sizeof(type_t) * LANES % KILN_CACHE_LINE == 0)
        kiln_prefetch(next->at[1][key] + d + j * LANES, 0);
      KILN_FOR (i, rows)
        acc[i * vectors + j] += p.data[i * p.pitch + key] * v;
    }
  }
  KILN_FOR (i, rows * vectors)
    ((lanes *)(o.data + i / vectors * o.pitch + d))[i % vectors] += acc[i];
}

KILN_GLUE void add_values(const work *w, const key_block *block, const key_block *next, int first,
                          int rows) {
  const matrix p = from_corner(matrix_of(w, SCORES), first, 0),
               o = from_corner(row_sums(w, w->part), first, 0);
  const int vectors = ACCUMULATORS / rows, dim = w->args->form.value_dim;
  int d = 0;
  for (; d + vectors * LANES <= dim; d += vectors * LANES)
    add_columns(block, next, p, o, d, rows, vectors);
  for (; d < dim; d += LANES)
    add_columns(block, next, p, o, d, rows, 1);
}

/* Turns a row's logits into weights, and scales what it has accumulated to match. */
static inline void softmax_step(float *s, int keys, float *o, int dim) {
  KILN_SIMD_FOR (j, TILE_N - keys)
    s[keys + j] = HIDDEN;
  lanes *const all = (lanes *)s, found = o[dim] - (lanes){0}, added = {0};
  KILN_FOR (v, TILE_N / LANES)
    found = larger_lanes(found, all[v]);
  const float largest = __builtin_reduce_max(found);
  KILN_FOR (v, TILE_N / LANES)
    all[v] -= shift_for(largest);
  KILN_FOR (group, TILE_N / LANES / ABREAST)
    exponentials(all + group * ABREAST);
  KILN_FOR (v, TILE_N / LANES)
    added += all[v];
  if (largest != o[dim]) {
    const float decay = exponential(o[dim] - largest);
    KILN_SIMD_FOR (d, dim)
      o[d] *= decay;
    o[dim] = largest, o[dim + 1] *= decay;
  }
  o[dim + 1] += sum_of(added);
}

KILN_GLUE void attend_rows(const work *w, const row_tile *tile, const key_block *block,
                           const key_block *next, int first, int rows) {
  const matrix s = from_corner(matrix_of(w, SCORES), first, 0);
  multiply_scores(w, block, next, first, rows);
  to_logits(w, &(scores){s, false, tile->at + first, rows, block->keys}, NULL);
  KILN_NO_UNROLL
  for (int i = 0; i < rows; i++)
    softmax_step(s.data + i * s.pitch, block->keys.end - block->keys.begin,
                 from_corner(row_sums(w, w->part), first + i, 0).data, w->args->form.value_dim);
  add_values(w, block, next, first, rows);
}

static void attend(const work *w) {
  if (w->rows == 0)
    return;
  row_tile tile;
  find_rows(w, 0, &tile);
  read_rows(w, &tile, Q, 1, matrix_of(w, QUERIES));
  const int dim = w->args->form.value_dim;
  fill(row_sums(w, w->part), tile.count, dim + 2, 0);
  for (int i = 0; i < tile.count; i++)
    *from_corner(row_sums(w, w->part), i, dim).data = HIDDEN;
  const range all = keys_of(w, tile.at, tile.count, (range){0, w->of.keys});
  const kiln_span share = kiln_part_of(all.end - all.begin, w->part, w->args->parts);
  const int end = all.begin + (int)share.end;
  key_block blocks[2];
  find_block(w, all.begin + (int)share.begin, end, &blocks[0]);
  for (int turn = 0; blocks[turn].keys.begin < end; turn = !turn) {
    const key_block *block = &blocks[turn], *next = block->keys.end < end ? &blocks[!turn] : block;
    find_block(w, block->keys.end, end, &blocks[!turn]);
    int first = 0;
    for (; first + FEW_ROWS <= tile.count; first += FEW_ROWS)
      attend_rows(w, &tile, block, next, first, FEW_ROWS);
    if (tile.count & 2)
      attend_rows(w, &tile, block, next, first, 2);
    if (tile.count & 1)
      attend_rows(w, &tile, block, next, tile.count - 1, 1);
  }
}

static void merge_parts(const work *w) {
  if (w->rows == 0)
    return;
  const attention_form *form = &w->args->form;
  const int dim = form->value_dim;
  row_tile tile;
  find_rows(w, 0, &tile);
  for (int i = w->part; i < tile.count; i += w->args->parts) {
    float *o = from_corner(row_sums(w, 0), i, 0).data, largest = o[dim], sum = o[dim + 1];
    for (int part = 1; part < w->args->parts; part++) {
      const float *more = from_corner(row_sums(w, part), i, 0).data,
                  both = larger(largest, more[dim]);
      const float kept = exponential(largest - shift_for(both)),
                  weight = exponential(more[dim] - shift_for(both));
      KILN_SIMD_FOR (d, dim)
        o[d] = o[d] * kept + more[d] * weight;
      largest = both, sum = sum * kept + more[dim + 1] * weight;
    }
    const row_end end = end_row(largest, sum, sink_of(form, tile.at[i].head));
    write_row(form, O, row_offset(w, O, tile.at[i]), o, end.weight);
    store_element(&form->tensor[LSE], row_offset(w, LSE, tile.at[i]), end.lse);
  }
}

KILN_CPU_KERNEL(run, cpu_args) {
  take_items(args, team, attend, merge_parts);
}
