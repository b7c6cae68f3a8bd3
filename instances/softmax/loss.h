/* Cross-entropy: loss = lse - (1 - smoothing) x[target] - smoothing mean(x). */
#ifndef KILN_SOFTMAX_LOSS_H
#define KILN_SOFTMAX_LOSS_H

#include "rows/element.h"
#include "softmax/target.h"

#define FORMULA ROWS_REDUCES
enum { FORMULA_REDUCTIONS = 1 << ROWS_LOGSUMEXP_ADD };

typedef struct settings {
  real smoothing;
} settings;

typedef struct row {
  real unused;
} row;

static inline settings settings_of(const rows_args *args, rows_reduction, kiln_type) {
  return (settings){(real)args->scalar};
}

static inline terms terms_of(const settings *, const row *, const element *at) {
  return (terms){at->x, at->x};
}

/* A term with no weight is left out, since it may be infinite. */
static inline real loss_of(const rows_args *args, const settings *with, partial all, real logit) {
  const real log_sum = REAL(kiln_log)(all.sum), mean = all.other * (real)args->per_count;
  const real picked = (all.pivot - logit) + log_sum, spread = (all.pivot - mean) + log_sum;
  return (with->smoothing < 1 ? (1 - with->smoothing) * picked : 0) +
         (with->smoothing > 0 ? with->smoothing * spread : 0);
}

static inline row finish_row(const rows_args *args, const settings *with, kiln_index number, row,
                             partial all, bool stores) {
  if (!stores)
    return (row){0};
  const target wanted = target_of(args, number);
  real loss = wanted.ignored ? 0 : (real)__builtin_nan("");
  if (wanted.valid && !wanted.ignored && !__builtin_isinf(all.sum))
    loss = loss_of(args, with, all,
                   load_at(args, ROWS_X,
                           row_offset(args, ROWS_X, number) +
                               column_offset(args, ROWS_X, (kiln_index)wanted.place)));
  store_row(args, ROWS_LOSS, number, loss);
  store_row(args, ROWS_LSE, number, all.pivot + REAL(kiln_log)(all.sum));
  return (row){0};
}

#endif
