/* Turns a wave's 16 rows of scores into logits, where the matrix cores left them: the softcap, the
 * mask, and the edges of what each row sees. */
#ifndef KILN_ATTENTION_GPU_LOGITS_H
#define KILN_ATTENTION_GPU_LOGITS_H

#include "attention/gpu/mask.h"

/* Only the waves on an edge pay for it. Only a window has an edge on the left. */
KILN_GLUE void hide_outside(const attention_args *args, int by, const work *w, lane_rows rows,
                            int column, float *s, int n) {
  const bool early = column < rows.inner.begin;
  const bool late = column + n > rows.inner.end;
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
 * as a factor; otherwise it is NULL. `early` may be NULL too. */
KILN_GLUE void to_logits(const attention_args *args, int by, const work *w, lane_rows rows,
                         cursor at, const early_mask *early, float *s, float *chained, int n) {
  const bool capped = SCORE_MOD && args->softcap > 0, loaded = early && early->loaded;
  if (capped) {
    KILN_FOR (i, KILN_B2B_COUNT(n)) {
      const float t = kiln_tanh_f32(s[i] * args->to_softcap);
      s[i] = t * args->softcap;
      if (chained)
        chained[i] *= 1 - t * t;
    }
  } else if (SCORE_MOD && !loaded) {
    KILN_FOR (i, KILN_B2B_COUNT(n))
      s[i] *= args->prescale;
  }
  if (loaded)
    add_early(args, early, capped ? 1 : args->prescale, s);
  else if (SCORE_MOD && has(&args->form, MASK))
    add_mask(args, by, w, rows.top, at, s, n);
  hide_outside(args, by, w, rows, at.column, s, n);
}

#endif
