/* What the norms' formulas share. */
#ifndef KILN_NORM_STATISTICS_H
#define KILN_NORM_STATISTICS_H

#include "rows/element.h"

typedef struct settings {
  real eps, per_count;
  bool centred; /* false for an RMS norm */
} settings;

static inline settings settings_of(const rows_args *args, rows_reduction how, kiln_type) {
  return (settings){(real)args->scalar, (real)args->per_count, how != ROWS_ADD};
}

/* Squares that have overflowed give NaN. Left infinite, they would scale every value to 0, which
 * looks like a result. */
static inline real inv_std_of(const settings *with, real squares) {
  const real variance =
      __builtin_isinf(squares) ? (real)__builtin_nan("") : squares * with->per_count;
  return REAL(kiln_rsqrt)(variance + with->eps);
}

static inline void store_statistics(const rows_args *args, const settings *with, kiln_index number,
                                    real mean, real inv_std) {
  if (with->centred)
    store_row(args, ROWS_MEAN, number, mean);
  store_row(args, ROWS_INV_STD, number, inv_std);
}

static inline real channel_value(const rows_args *args, int role, kiln_index number, real absent) {
  return has_tensor(args, role) ? load_row(args, role, number) : absent;
}

#endif
