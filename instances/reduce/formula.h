/* Every kind of `reduce`. Kinds that differ only before or after their reduction share its code. */
#ifndef KILN_REDUCE_FORMULA_H
#define KILN_REDUCE_FORMULA_H

#include "rows/element.h"

#define FORMULA (ROWS_PREPARES | ROWS_REDUCES | ROWS_FUSES_BEFORE)
enum { FORMULA_REDUCTIONS = ((1 << ROWS_REDUCTIONS) - 1) & ~(1 << ROWS_NONE | SUM_TWO) };

/* A term is a value's bits, less those not in `kept`, with those of `flipped` inverted. A minimum
 * is the maximum of the negated floats, or of the inverted integers. */
typedef struct settings {
  rows_reduction how;
  kiln_reduce_kind kind;
  whole kept, flipped;
} settings;

typedef struct row {
  real unused;
} row;

static inline settings settings_of(const rows_args *args, rows_reduction how, kiln_type) {
  const kiln_reduce_kind kind = (kiln_reduce_kind)args->option;
  const whole sign = bits_of(-(real)0);
  const bool absolute = kind == KILN_REDUCE_ABSMAX || kind == KILN_REDUCE_NORM1,
             reversed = kind == KILN_REDUCE_MIN || kind == KILN_REDUCE_ARGMIN;
  return (settings){how, kind, absolute ? ~sign : -1, !reversed ? 0 : on_integers(how) ? -1 : sign};
}

static inline real value_of(const settings *with, const element *at) {
  const rows_reduction how = with->how;
  whole bits = bits_of(at->x);
  if (how == ROWS_ADD || how == ROWS_MAX)
    bits &= with->kept;
  if (how == ROWS_ADD_INTEGERS || how == ROWS_MAX_INTEGERS)
    bits = with->kept == -1 ? bits : (whole)kiln_abs_i64(bits);
  if (how == ROWS_MAX || how == ROWS_MAX_INTEGERS || finds_place(how))
    bits ^= with->flipped;
  return from_bits(bits);
}

static inline terms terms_of(const settings *with, const row *, const element *at) {
  if (with->how != ROWS_ADD)
    return (terms){.value = at->x};
  return (terms){.value = at->x * (with->kind == KILN_REDUCE_NORM2 ? at->x : 1)};
}

static inline real total_of(const rows_args *args, const settings *with, partial all) {
  if (with->how == ROWS_MAX)
    return from_bits(bits_of(all.sum) ^ with->flipped);
  if (with->how == ROWS_LOGSUMEXP)
    return all.pivot + REAL(kiln_log)(all.sum);
  if (with->how == ROWS_MOMENTS)
    return all.sum / (real)kiln_max_f64(args->count - args->scalar, 0);
  if (with->how == ROWS_ADD && with->kind == KILN_REDUCE_MEAN)
    return all.sum / (real)args->count;
  return with->how == ROWS_ADD && with->kind == KILN_REDUCE_NORM2 ? REAL(kiln_sqrt)(all.sum)
                                                                  : all.sum;
}

static inline row finish_row(const rows_args *args, const settings *with, kiln_index number, row,
                             partial all, bool stores) {
  const rows_operand *y = &args->tensor[ROWS_TOTAL];
  const int64_t at = row_offset(args, ROWS_TOTAL, number);
  if (stores && finds_place(with->how) && y->type == KILN_I64)
    ((int64_t *)y->data)[at] = bits_of(all.other);
  else if (stores && finds_place(with->how))
    kiln_store_i64(y->type, y->data, at, bits_of(all.other));
  else if (stores && on_integers(with->how))
    kiln_store_i64(y->type, y->data, at, bits_of(all.sum) ^ with->flipped);
  else if (stores && kiln_type_is_float(y->type))
    store_at(args, ROWS_TOTAL, at, total_of(args, with, all));
  else if (stores)
    REAL(kiln_store)(y->type, y->data, at, total_of(args, with, all));
  return (row){0};
}

#endif
