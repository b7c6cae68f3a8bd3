/* Reads a mask from global memory, in the layout of a wave's scores. */
#ifndef KILN_ATTENTION_GPU_MASK_H
#define KILN_ATTENTION_GPU_MASK_H

#include "attention/gpu/rows.h"

enum { PAIR = KILN_B2B_RUN > 1 ? 2 : 1 };

static inline float masked(kiln_type type, float score, uint64_t bits) {
  return type != KILN_BOOL ? score + kiln_decode_f32(type, bits) : (uint8_t)bits ? score : HIDDEN;
}

/* The offsets of each row's first column. Rows past the end read the last one, and are dropped
 * later. */
typedef struct mask_rows {
  int64_t at[ROWS];
} mask_rows;

KILN_GLUE mask_rows mask_rows_at(const attention_args *args, int by, const work *w, int top,
                                 cursor at) {
  const attention_tensor *mask = &args->form.tensor[MASK];
  mask_rows rows;
  KILN_FOR (slot, ROWS) {
    const row own = row_in(args, by, w, top, slot);
    const int head = by == BY_KEY ? at.head : least_of(own.head, w->end_head - 1);
    rows.at[slot] = offset_of(mask, w->batch, head, 0) +
                    least_of(own.token, w->room - 1) * mask->strides[by == BY_KEY ? DIM : TOKEN];
  }
  return rows;
}

static inline bool is_in_pairs(const attention_args *args, int by, int size, int column, int n) {
  const attention_tensor *mask = &args->form.tensor[MASK];
  return by == BY_QUERY && (int)mask->strides[DIM] == 1 && mask->alignment >= PAIR * size &&
         column + n <= args->form.max_keys;
}

/* The elements of accumulator i and its neighbour. `first` is the lane's first column. */
KILN_GLUE kiln_vector load_pair(const attention_args *args, int size, const mask_rows *rows,
                                int first, int i) {
  const char *row =
      (const char *)args->form.tensor[MASK].data + (rows->at[kiln_b2b_slot(i)] + first) * size;
  return kiln_vector_load(row + kiln_b2b_column(i) * size, PAIR * size);
}

static inline int first_column_at(int column) {
  return (int)kiln_opaque((uint32_t)column) + kiln_b2b_lane_column();
}

/* Columns past the end read the last one. */
KILN_GLUE void add_mask_of(kiln_type type, const attention_args *args, int by, const work *w,
                           const mask_rows *rows, int column, float *s, int n) {
  const attention_tensor *mask = &args->form.tensor[MASK];
  const int size = kiln_type_size(type), first = first_column_at(column);
  if (is_in_pairs(args, by, size, column, n)) {
    KILN_FOR (pair, KILN_B2B_COUNT(n) / PAIR) {
      const kiln_vector bits = load_pair(args, size, rows, first, pair * PAIR);
      KILN_FOR (j, PAIR)
        s[pair * PAIR + j] = masked(type, s[pair * PAIR + j], kiln_vector_get(bits, size, j));
    }
    return;
  }
  const int last = most_of(w->columns.end - 1, 0),
            stride = (int)mask->strides[by == BY_KEY ? TOKEN : DIM];
  KILN_FOR (i, KILN_B2B_COUNT(n)) {
    const unsigned at = (unsigned)least_of(first + kiln_b2b_column(i), last) * (unsigned)stride;
    s[i] = masked(
        type, s[i],
        kiln_load_bits((const char *)mask->data + rows->at[kiln_b2b_slot(i)] * size, size, at));
  }
}

KILN_GLUE void add_mask(const attention_args *args, int by, const work *w, int top, cursor at,
                        float *s, int n) {
  const mask_rows rows = mask_rows_at(args, by, w, top, at);
  if (args->form.tensor[MASK].type == KILN_BOOL)
    add_mask_of(KILN_BOOL, args, by, w, &rows, at.column, s, n);
  else if (args->form.tensor[MASK].type == KILN_F32)
    add_mask_of(KILN_F32, args, by, w, &rows, at.column, s, n);
  else
    add_mask_of(TYPE, args, by, w, &rows, at.column, s, n);
}

/* A step's mask of up to 16 bits, loaded before its scores are ready. */
typedef struct early_mask {
  bool loaded;
  uint32_t pairs[KILN_B2B_COUNT(TILE_N) / PAIR];
} early_mask;

KILN_GLUE void load_early(const attention_args *args, const work *w, int top, int column,
                          early_mask *to) {
  const kiln_type type = args->form.tensor[MASK].type;
  to->loaded = SCORE_MOD && (type == KILN_BOOL || type == TYPE) &&
               is_in_pairs(args, BY_QUERY, 1 + (type == TYPE), column, TILE_N);
  if (!to->loaded)
    return;
  const mask_rows rows = mask_rows_at(args, BY_QUERY, w, top, (cursor){0});
  const int first = first_column_at(column);
  if (type == KILN_BOOL)
    KILN_FOR (pair, KILN_B2B_COUNT(TILE_N) / PAIR)
      to->pairs[pair] = load_pair(args, 1, &rows, first, pair * PAIR)[0];
  else
    KILN_FOR (pair, KILN_B2B_COUNT(TILE_N) / PAIR)
      to->pairs[pair] = load_pair(args, 2, &rows, first, pair * PAIR)[0];
}

/* It scales the scores too. */
KILN_GLUE void add_early(const attention_args *args, const early_mask *from, float scale,
                         float *s) {
  if (args->form.tensor[MASK].type == KILN_BOOL)
    KILN_FOR (i, KILN_B2B_COUNT(TILE_N))
      s[i] = from->pairs[i / PAIR] & 0xffU << i % PAIR * 8 ? s[i] * scale : HIDDEN;
  else
    KILN_FOR (i, KILN_B2B_COUNT(TILE_N))
      s[i] =
          kiln_fma_f32(s[i], scale, kiln_decode_f32(TYPE, from->pairs[i / PAIR] >> i % PAIR * 16));
}

#endif
