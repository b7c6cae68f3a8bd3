/* Turns scaled scores into logits: the softcap, the mask, and the edges of what each row sees. */
#ifndef KILN_ATTENTION_CPU_LOGITS_H
#define KILN_ATTENTION_CPU_LOGITS_H

#include "attention/cpu/work.h"

/* Some rows' scores for some keys. */
typedef struct scores {
  matrix all;
  bool by_key; /* it has a line for each key, and not one for each row */
  const row *rows;
  int count;
  range keys;
} scores;

/* Backward, `chained` gets the derivative as a factor; otherwise it is NULL. */
static inline void apply_softcap(compute_t softcap, compute_t *s, compute_t *chained, int count) {
  const compute_t inverse = 1 / softcap;
  KILN_SIMD_FOR (i, count) {
    const compute_t t = IN_COMPUTE(tanh)(s[i] * inverse);
    s[i] = t * softcap;
    if (BACKWARD)
      chained[i] *= 1 - t * t;
  }
}

static inline lanes masked(kiln_type type, lanes s, lanes mask) {
  return type == KILN_BOOL ? select_lanes(mask != 0, s, HIDDEN - (lanes){0}) : s + mask;
}

enum { MASK_KEYS = 64 }; /* that are read at a time */

/* Of up to LANES rows from `first` on. Rows that share their mask read it once. */
static void read_mask(const work *w, const scores *of, int first, range keys,
                      lanes buffer[LANES][MASK_KEYS / LANES], const char *lines[LANES]) {
  const attention_tensor *mask = &w->args->form.tensor[MASK];
  int64_t last = 0;
  for (int i = 0; i < LANES; i++) {
    const row own = of->rows[least_of(first + i, of->count - 1)];
    const int64_t offset =
        offset_of(mask, w->batch, own.head, own.token) + keys.begin * mask->strides[DIM];
    lines[i] = i > 0 && offset == last ? lines[i - 1] : (const char *)buffer[i];
    if (lines[i] == (const char *)buffer[i]) {
      buffer[i][(keys.end - keys.begin - 1) / LANES] = (lanes){0};
      kiln_read_run(buffer[i], COMPUTE, element_at(mask, offset), mask->type, mask->strides[DIM],
                    keys.end - keys.begin);
    }
    last = offset;
  }
}

static void add_mask(const work *w, const scores *of) {
  const kiln_type type = w->args->form.tensor[MASK].type;
  lanes buffer[LANES][MASK_KEYS / LANES], transposed[MASK_KEYS];
  const char *lines[LANES];
  for (int first = 0; first < of->count; first += LANES) {
    for (int key = of->keys.begin; key < of->keys.end; key += MASK_KEYS) {
      const int keys = least_of(MASK_KEYS, of->keys.end - key), done = key - of->keys.begin;
      read_mask(w, of, first, (range){key, key + keys}, buffer, lines);
      if (of->by_key) {
        transpose_lines(lines, keys, (matrix){(compute_t *)transposed, LANES});
        for (int j = 0; j < keys; j++)
          *vector_at(of->all, done + j, first) =
              masked(type, *vector_at(of->all, done + j, first), transposed[j]);
        continue;
      }
      for (int i = 0; i < least_of(LANES, of->count - first); i++) {
        lanes *s = vector_at(of->all, first + i, done);
        for (int v = 0; v * LANES < keys; v++)
          s[v] = masked(type, s[v], ((const lanes *)lines[i])[v]);
      }
    }
  }
}

static inline void hide_outside(const work *w, const scores *of) {
  const int keys = of->keys.end - of->keys.begin;
  const band sees = {w->of.sees.low - of->keys.begin, w->of.sees.high - of->keys.begin};
  if (of->rows[of->count - 1].token + sees.low <= 0 && of->rows[0].token + sees.high >= keys - 1)
    return;
  const int64_t row_stride = of->by_key ? 1 : of->all.pitch,
                key_stride = of->by_key ? of->all.pitch : 1;
  for (int i = 0; i < of->count; i++) {
    const range seen = seen_by(sees, (range){of->rows[i].token, of->rows[i].token + 1}, keys);
    compute_t *s = of->all.data + i * row_stride;
    for (int j = 0; j < seen.begin; j++)
      s[j * key_stride] = HIDDEN;
    for (int j = seen.end; j < keys; j++)
      s[j * key_stride] = HIDDEN;
  }
}

static inline void to_logits(const work *w, const scores *of, compute_t *chained) {
  const attention_form *form = &w->args->form;
  const int keys = of->keys.end - of->keys.begin;
  for (int i = 0; form->softcap > 0 && i < (of->by_key ? keys : of->count); i++)
    apply_softcap((compute_t)form->softcap, from_corner(of->all, i, 0).data,
                  BACKWARD ? chained + i * of->all.pitch : NULL,
                  (int)kiln_round_up(of->by_key ? of->count : keys, LANES));
  if (has(form, MASK))
    add_mask(w, of);
  hide_outside(w, of);
}

#endif
