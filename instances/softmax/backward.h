/* dx = scale y (dy - sum(y dy)), or from a logarithm's y, scale (dy - exp(y) sum(dy)). */
#ifndef KILN_SOFTMAX_BACKWARD_H
#define KILN_SOFTMAX_BACKWARD_H

#include "rows/element.h"

#define FORMULA (ROWS_REDUCES | ROWS_WRITES | ROWS_READS_SECOND)
enum { FORMULA_REDUCTIONS = 1 << ROWS_ADD };

typedef struct settings {
  real scale;
  bool log;
} settings;

typedef struct row {
  real sum;
} row;

static inline settings settings_of(const rows_args *args, rows_reduction, kiln_type) {
  return (settings){(real)args->scalar, args->option != 0};
}

static inline terms terms_of(const settings *with, const row *, const element *at) {
  return (terms){.value = (with->log ? 1 : at->x) * at->second};
}

static inline row finish_row(const rows_args *, const settings *, kiln_index, row, partial all,
                             bool) {
  return (row){all.sum};
}

static inline real result_of(const settings *with, const row *by, const element *at) {
  return with->scale *
         (with->log ? at->second - quick_exp(at->x) * by->sum : at->x * (at->second - by->sum));
}

#endif
