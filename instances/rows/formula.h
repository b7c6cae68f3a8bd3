/* The formula that ROWS_FORMULA names, completed. rows/element.h says what it defines. */
#ifndef KILN_ROWS_FORMULA_H
#define KILN_ROWS_FORMULA_H

#include ROWS_FORMULA

#include "rows/element.h"

#define FORMULA_HAS(flag) (((FORMULA) & ROWS_##flag) != 0)

enum { ROW_FIELDS = sizeof(row) / sizeof(real) };
_Static_assert(ROW_FIELDS <= ROWS_MOST_COEFFICIENTS, "the workspace has room for a row's");

static inline bool reads(int role) {
  return role == ROWS_X || (role == ROWS_SECOND && FORMULA_HAS(READS_SECOND)) ||
         (role == ROWS_DSUM && FORMULA_HAS(READS_DSUM)) ||
         (role == ROWS_SCALE && FORMULA_HAS(READS_SCALE)) ||
         (role == ROWS_BIAS && FORMULA_HAS(READS_BIAS));
}

#if !FORMULA_HAS(BEGINS)
static inline row begin_row(const rows_args *, const settings *, kiln_index) {
  return (row){0};
}
#endif

#if !FORMULA_HAS(PREPARES)
static inline real value_of(const settings *, const element *at) {
  return at->x;
}
#endif

#if !FORMULA_HAS(REDUCES)
static inline terms terms_of(const settings *, const row *, const element *) {
  return (terms){0};
}

static inline row finish_row(const rows_args *, const settings *, kiln_index, row begun, partial,
                             bool) {
  return begun;
}
#endif

#if !FORMULA_HAS(WRITES)
static inline real result_of(const settings *, const row *, const element *) {
  return 0;
}
#endif

#if !FORMULA_HAS(SUMS_COLUMNS)
static inline terms gradients_of(const row *, const element *) {
  return (terms){0};
}
#endif

static inline partial *partial_at(const rows_args *args, kiln_index part, kiln_index number) {
  return (partial *)args->workspace + part * args->rows + number;
}

static inline row *finished_rows(const rows_args *args) {
  return (row *)(args->workspace + args->finished_at);
}

#if !FORMULA_HAS(WEIGHS)
static inline real weight_of(const row *) {
  return 1;
}
#endif

/* A row's sums count in its group's by its weight, which travels in place of a pivot. */
static inline partial weighted(const row *by, partial of) {
  of.pivot = FORMULA_HAS(WEIGHS) ? weight_of(by) : of.pivot;
  return of;
}

static inline total member_total(rows_reduction how, partial of) {
  const total made = widened(how, of);
  return FORMULA_HAS(WEIGHS) ? (total){0, made.sum * made.pivot, made.other * made.pivot} : made;
}

/* A group norm's columns are its channels. */
static inline void store_column(const rows_args *args, int role, kiln_index column, double sum) {
  if (has_tensor(args, role))
    store_at(args, role,
             FORMULA_HAS(GROUPS) ? column * args->tensor[role].strides[0]
                                 : column_offset(args, role, column),
             (real)sum);
}

#endif
