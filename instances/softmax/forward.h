/* y = softmax(scale x + mask), or its logarithm. */
#ifndef KILN_SOFTMAX_FORWARD_H
#define KILN_SOFTMAX_FORWARD_H

#include "rows/element.h"

#define FORMULA                                                                                    \
  (ROWS_PREPARES | ROWS_REDUCES | ROWS_WRITES | ROWS_EXPONENTIATES | ROWS_READS_SECOND)
enum { FORMULA_REDUCTIONS = 1 << ROWS_LOGSUMEXP };

typedef struct settings {
  real scale;
  bool log, bool_mask;
} settings;

/* `norm` is the reciprocal of the sum, or with `log` its logarithm. */
typedef struct row {
  real largest, norm;
} row;

static inline settings settings_of(const rows_args *args, rows_reduction, kiln_type mask) {
  return (settings){(real)args->scalar, args->option != 0, mask == KILN_BOOL};
}

/* Every pass must get the same bits, so the compiler gets no choice of what to fuse. */
static inline real value_of(const settings *with, const element *at) {
  const real sum = REAL(kiln_fma)(with->scale, at->x, with->bool_mask ? 0 : at->second);
  return with->bool_mask && at->second == 0 ? -(real)__builtin_inf() : sum;
}

static inline terms terms_of(const settings *, const row *, const element *at) {
  return (terms){.value = at->x};
}

/* A row with an infinite logit has no softmax. Nor has one with nothing kept. */
static inline row finish_row(const rows_args *, const settings *with, kiln_index, row, partial all,
                             bool) {
  const real sum = __builtin_isinf(all.sum) ? (real)__builtin_nan("") : all.sum;
  if (with->log)
    return (row){all.pivot, REAL(kiln_log)(sum)};
  /* The largest term is 1, so a smaller sum is 0. */
  return (row){all.pivot, sum >= 1 ? kiln_per_count(sum) : (real)__builtin_nan("")};
}

static inline real result_of(const settings *with, const row *by, const element *at) {
  const real distance = at->x - by->largest;
  return with->log ? distance - by->norm : quick_exp(distance) * by->norm;
}

#endif
