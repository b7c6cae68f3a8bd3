/* dx = dloss (exp(x - lse) - smoothing / classes - (1 - smoothing) at the target). */
#ifndef KILN_SOFTMAX_LOSS_BACKWARD_H
#define KILN_SOFTMAX_LOSS_BACKWARD_H

#include "rows/element.h"
#include "softmax/target.h"

#define FORMULA (ROWS_BEGINS | ROWS_WRITES | ROWS_EXPONENTIATES)
enum { FORMULA_REDUCTIONS = 1 << ROWS_NONE };

/* The wanted probabilities. */
typedef struct settings {
  real elsewhere, at_target;
} settings;

/* `target` has the bits of its place, or of -1 for a row that is ignored. */
typedef struct row {
  real lse, dloss, target;
} row;

static inline settings settings_of(const rows_args *args, rows_reduction, kiln_type) {
  const real smoothing = (real)args->scalar, elsewhere = smoothing * (real)args->per_count;
  return (settings){elsewhere, 1 - smoothing + elsewhere};
}

static inline row begin_row(const rows_args *args, const settings *, kiln_index number) {
  const real lse = load_row(args, ROWS_LSE, number), dloss = load_row(args, ROWS_LOSS, number);
  const target wanted = target_of(args, number);
  return (row){lse, wanted.valid ? dloss : (real)__builtin_nan(""),
               from_bits(wanted.ignored ? -1
                         : wanted.valid ? (whole)wanted.place
                                        : 0)};
}

static inline real result_of(const settings *with, const row *by, const element *at) {
  const real wanted = at->place == bits_of(by->target) ? with->at_target : with->elsewhere;
  const real dx = by->dloss * (quick_exp(at->x - by->lse) - wanted);
  return bits_of(by->target) < 0 ? 0 : dx;
}

#endif
