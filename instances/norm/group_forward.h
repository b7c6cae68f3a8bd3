/* Group norm. A row is one channel of one image, and a group's rows share their statistics. */
#ifndef KILN_NORM_GROUP_FORWARD_H
#define KILN_NORM_GROUP_FORWARD_H

#include "norm/statistics.h"

#define FORMULA (ROWS_BEGINS | ROWS_REDUCES | ROWS_WRITES | ROWS_FUSES_AFTER | ROWS_GROUPS)
enum { FORMULA_REDUCTIONS = 1 << ROWS_MOMENTS };

typedef struct row {
  real mean, gain, bias;
} row;

static inline row begin_row(const rows_args *args, const settings *, kiln_index number) {
  return (row){.gain = channel_value(args, ROWS_CHANNEL_SCALE, number, 1),
               .bias = channel_value(args, ROWS_CHANNEL_BIAS, number, 0)};
}

static inline terms terms_of(const settings *, const row *, const element *at) {
  return (terms){.value = at->x};
}

static inline row finish_row(const rows_args *args, const settings *with, kiln_index number,
                             row begun, partial all, bool stores) {
  const real inv_std = inv_std_of(with, all.sum);
  if (stores)
    store_statistics(args, with, number, all.pivot, inv_std);
  return (row){all.pivot, inv_std * begun.gain, begun.bias};
}

static inline real result_of(const settings *, const row *by, const element *at) {
  return (at->x - by->mean) * by->gain + by->bias;
}

#endif
