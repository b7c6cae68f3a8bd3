/* Group norm's gradient, which is layer norm's over a group. A row is one channel of one image. Its
 * sums are its terms of dscale and dbias, and times its scale they are its terms of the group's. */
#ifndef KILN_NORM_GROUP_BACKWARD_H
#define KILN_NORM_GROUP_BACKWARD_H

#include "norm/statistics.h"

#define FORMULA                                                                                    \
  (ROWS_BEGINS | ROWS_FOLDS_BY_ROW | ROWS_WEIGHS | ROWS_REDUCES | ROWS_WRITES | ROWS_GROUPS |      \
   ROWS_READS_SECOND)
enum { FORMULA_REDUCTIONS = 1 << ROWS_ADD_TWO };

/* With n = (x - mean) inv_std: dx = inv_std (dy scale - mean_g - n mean_gn). */
typedef struct row {
  real mean, inv_std, scale, mean_gn, mean_g;
} row;

static inline row begin_row(const rows_args *args, const settings *, kiln_index number) {
  const real mean = load_row(args, ROWS_MEAN, number),
             inv_std = load_row(args, ROWS_INV_STD, number);
  return (row){mean, inv_std, .scale = channel_value(args, ROWS_CHANNEL_SCALE, number, 1)};
}

static inline real normalised(const row *by, const element *at) {
  return (at->x - by->mean) * by->inv_std;
}

static inline terms terms_of(const settings *, const row *by, const element *at) {
  return (terms){at->second * normalised(by, at), at->second};
}

static inline real weight_of(const row *by) {
  return by->scale;
}

static inline row finish_row(const rows_args *, const settings *with, kiln_index, row begun,
                             partial all, bool) {
  begun.mean_gn = all.sum * with->per_count;
  begun.mean_g = all.other * with->per_count;
  return begun;
}

static inline real result_of(const settings *, const row *by, const element *at) {
  return by->inv_std * (at->second * by->scale - by->mean_g - normalised(by, at) * by->mean_gn);
}

#endif
