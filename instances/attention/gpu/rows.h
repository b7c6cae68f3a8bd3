/* A lane's own rows among a wave's 16, as the matrix cores lay them out. */
#ifndef KILN_ATTENTION_GPU_ROWS_H
#define KILN_ATTENTION_GPU_ROWS_H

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

#endif
