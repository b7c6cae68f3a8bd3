/* Turns a wave's 16 rows of scores into logits, where the matrix cores left them: the softcap, the
 * mask, and the edges of what each row sees. */
#ifndef KILN_ATTENTION_GPU_LOGITS_H
#define KILN_ATTENTION_GPU_LOGITS_H

#include "attention/gpu/work.h"
#include "attention/row.h"
#include "kiln/kernel/mma_b2b.h"

enum { ROWS = KILN_B2B_ROWS };

/* Of two parameters, as a constant. */
#define LARGER_OF(a, b) ((int)(a) > (int)(b) ? (int)(a) : (int)(b))

/* What a lane keeps of its own rows among 16. */
typedef struct lane_rows {
  int top;     /* of the 16, in the tile */
  range inner; /* columns that all of them see */
} lane_rows;

/* It is worked out afresh each time, which spares the registers that would keep it. */
KILN_GLUE row row_in(const attention_args *args, int by, const work *w, int top, int slot) {
  return row_at(args, by, w, (int)kiln_opaque((uint32_t)top) + kiln_b2b_row(slot));
}

/* Where a branch saves only time, this keeps it the same for a whole warp. */
static inline bool any_in_wave(bool holds) {
#ifdef __NVPTX__
  return __nvvm_vote_any_sync(~0U, holds);
#else
  return holds;
#endif
}

static inline range overlap_of(range a, range b) {
  return (range){most_of(a.begin, b.begin), least_of(a.end, b.end)};
}

/* A scale that cannot be folded into the exponent is rare, so it goes the way of the edges. */
static inline range inner_unless_scaled(const attention_args *args, range inner) {
  return (range){inner.begin, !SCORE_MOD && args->prescale != 1 ? 0 : inner.end};
}

KILN_GLUE lane_rows lane_rows_at(const attention_args *args, int by, const work *w, int top) {
  const range both = overlap_of(visible_to(w, row_in(args, by, w, top, 0)),
                                visible_to(w, row_in(args, by, w, top, ROWS - 1)));
  return (lane_rows){top, inner_unless_scaled(args, both)};
}

static inline float masked(kiln_type type, float score, uint64_t bits) {
  return type != KILN_BOOL ? score + kiln_decode_f32(type, bits) : (uint8_t)bits ? score : HIDDEN;
}

/* `offsets` are those of each row's first column. Columns past the end read the last one. */
KILN_GLUE void add_mask_of(kiln_type type, const attention_args *args, int by, const work *w,
                           const int64_t offsets[ROWS], int column, float *s, int n) {
  enum { PAIR = KILN_B2B_RUN > 1 ? 2 : 1 };
  const attention_tensor *mask = &args->form.tensor[MASK];
  const int size = kiln_type_size(type), stride = (int)mask->strides[by == BY_KEY ? TOKEN : DIM];
  const int first = (int)kiln_opaque((uint32_t)column) + kiln_b2b_lane_column();
  const char *rows[ROWS];
  KILN_FOR (slot, ROWS)
    rows[slot] = (const char *)mask->data + offsets[slot] * size;
  if (by == BY_QUERY && stride == 1 && mask->alignment >= PAIR * size &&
      column + n <= args->form.max_keys) {
    KILN_FOR (slot, ROWS)
      prefetch_to_l2(rows[slot] + (int64_t)least_of(column + n + kiln_lane() % 4 * (n / 4),
                                                    args->form.max_keys - 1) *
                                      size);
    KILN_FOR (pair, KILN_B2B_COUNT(n) / PAIR) {
      const int i = pair * PAIR;
      const char *from = rows[kiln_b2b_slot(i)] + (int64_t)first * size + kiln_b2b_column(i) * size;
      const kiln_vector bits = kiln_vector_load(from, PAIR * size);
      KILN_FOR (j, PAIR)
        s[i + j] = masked(type, s[i + j], kiln_vector_get(bits, size, j));
    }
    return;
  }
  const int last = most_of(w->columns.end - 1, 0);
  KILN_FOR (i, KILN_B2B_COUNT(n)) {
    const unsigned at = (unsigned)least_of(first + kiln_b2b_column(i), last) * (unsigned)stride;
    s[i] = masked(type, s[i], kiln_load_bits(rows[kiln_b2b_slot(i)], size, at));
  }
}

/* Rows past the end read the last one, and are dropped later. */
KILN_GLUE void add_mask(const attention_args *args, int by, const work *w, int top, cursor at,
                        float *s, int n) {
  const attention_tensor *mask = &args->form.tensor[MASK];
  int64_t offsets[ROWS];
  KILN_FOR (slot, ROWS) {
    const row own = row_in(args, by, w, top, slot);
    const int head = by == BY_KEY ? at.head : least_of(own.head, w->end_head - 1);
    offsets[slot] = offset_of(mask, w->batch, head, 0) +
                    least_of(own.token, w->room - 1) * mask->strides[by == BY_KEY ? DIM : TOKEN];
  }
  if (mask->type == KILN_BOOL)
    add_mask_of(KILN_BOOL, args, by, w, offsets, at.column, s, n);
  else if (mask->type == KILN_F32)
    add_mask_of(KILN_F32, args, by, w, offsets, at.column, s, n);
  else
    add_mask_of(TYPE, args, by, w, offsets, at.column, s, n);
}

/* Only the waves on an edge pay for it. Only a window has an edge on the left. */
KILN_GLUE void hide_outside(const attention_args *args, int by, const work *w, lane_rows rows,
                            int column, float *s, int n) {
  const bool early = column<rows.inner.begin, late = column + n> rows.inner.end;
  if (__builtin_expect(!any_in_wave(early || late), 1))
    return;
  if (__builtin_expect(!SCORE_MOD && args->prescale != 1, 0))
    KILN_FOR (i, KILN_B2B_COUNT(n))
      s[i] *= args->prescale;
  const int first = column + kiln_b2b_lane_column();
  range seen[ROWS];
  KILN_FOR (slot, ROWS) {
    seen[slot] = visible_to(w, row_in(args, by, w, rows.top, slot));
    seen[slot] = (range){seen[slot].begin - first, seen[slot].end - first};
  }
  if (__builtin_expect(any_in_wave(early), 0))
    KILN_FOR (i, KILN_B2B_COUNT(n))
      s[i] = kiln_b2b_column(i) >= seen[kiln_b2b_slot(i)].begin ? s[i] : HIDDEN;
  KILN_FOR (i, KILN_B2B_COUNT(n))
    s[i] = kiln_b2b_column(i) < seen[kiln_b2b_slot(i)].end ? s[i] : HIDDEN;
}

/* Afterwards s times args->factor is in base 2. Backward, `chained` gets the softcap's derivative
 * as a factor; otherwise it is NULL. */
KILN_GLUE void to_logits(const attention_args *args, int by, const work *w, lane_rows rows,
                         cursor at, float *s, float *chained, int n) {
  if (SCORE_MOD && args->softcap > 0) {
    KILN_FOR (i, KILN_B2B_COUNT(n)) {
      const float t = kiln_tanh_f32(s[i] * args->to_softcap);
      s[i] = t * args->softcap;
      if (chained)
        chained[i] *= 1 - t * t;
    }
  } else if (SCORE_MOD) {
    KILN_FOR (i, KILN_B2B_COUNT(n))
      s[i] *= args->prescale;
  }
  if (SCORE_MOD && has(&args->form, MASK))
    add_mask(args, by, w, rows.top, at, s, n);
  hide_outside(args, by, w, rows, at.column, s, n);
}

#endif
