/* Layer norm and RMS norm: y = (x - mean) inv_std scale + bias. An RMS norm's mean is 0. */
#ifndef KILN_NORM_FORWARD_H
#define KILN_NORM_FORWARD_H

#include "norm/statistics.h"

#define FORMULA                                                                                    \
  (ROWS_REDUCES | ROWS_WRITES | ROWS_ADDS_RESIDUAL | ROWS_FUSES_AFTER | ROWS_READS_SECOND |        \
   ROWS_READS_SCALE | ROWS_READS_BIAS)
enum { FORMULA_REDUCTIONS = 1 << ROWS_MOMENTS | 1 << ROWS_ADD };

typedef struct row {
  real mean, inv_std;
} row;

static inline terms terms_of(const settings *with, const row *, const element *at) {
  return (terms){.value = with->centred ? at->x : at->x * at->x};
}

static inline row finish_row(const rows_args *args, const settings *with, kiln_index number, row,
                             partial all, bool stores) {
  const row made = {with->centred ? all.pivot : 0, inv_std_of(with, all.sum)};
  if (stores)
    store_statistics(args, with, number, made.mean, made.inv_std);
  return made;
}

static inline real result_of(const settings *with, const row *by, const element *at) {
  return with->centred ? (at->x - by->mean) * by->inv_std * at->scale + at->bias
                       : at->x * by->inv_std * at->scale;
}

#endif
