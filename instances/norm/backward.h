/* With n = (x - mean) inv_std and g = dy scale: dx = inv_std (g - mean(g) - n mean(g n)) + dsum.
 * An RMS norm has neither mean nor mean(g). */
#ifndef KILN_NORM_BACKWARD_H
#define KILN_NORM_BACKWARD_H

#include "norm/statistics.h"

#define FORMULA                                                                                    \
  (ROWS_BEGINS | ROWS_FOLDS_BY_ROW | ROWS_REDUCES | ROWS_WRITES | ROWS_SUMS_COLUMNS |              \
   ROWS_READS_SECOND | ROWS_READS_DSUM | ROWS_READS_SCALE)
enum { FORMULA_REDUCTIONS = 1 << ROWS_ADD_TWO | 1 << ROWS_ADD };

typedef struct row {
  real mean, inv_std, mean_gn, mean_g;
} row;

static inline row begin_row(const rows_args *args, const settings *with, kiln_index number) {
  return (row){.mean = with->centred ? load_row(args, ROWS_MEAN, number) : 0,
               .inv_std = load_row(args, ROWS_INV_STD, number)};
}

static inline real normalised(const row *by, const element *at) {
  return (at->x - by->mean) * by->inv_std;
}

static inline terms terms_of(const settings *, const row *by, const element *at) {
  const real g = at->second * at->scale;
  return (terms){g * normalised(by, at), g};
}

static inline row finish_row(const rows_args *, const settings *with, kiln_index, row begun,
                             partial all, bool) {
  begun.mean_gn = all.sum * with->per_count;
  begun.mean_g = with->centred ? all.other * with->per_count : 0;
  return begun;
}

static inline real result_of(const settings *, const row *by, const element *at) {
  return by->inv_std * (at->second * at->scale - by->mean_g - normalised(by, at) * by->mean_gn) +
         at->dsum;
}

static inline terms gradients_of(const row *by, const element *at) {
  return (terms){at->second * normalised(by, at), at->second};
}

#endif
