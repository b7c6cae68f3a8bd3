/* Where rows and their elements are, and access to the tensors with one value for each row.
 *
 * A tuned GPU instance defines ROWS_K_RANK, and its loops over axes are unrolled. */
#ifndef KILN_ROWS_INDEX_H
#define KILN_ROWS_INDEX_H

#include "rows/args.h"
#include "rows/real.h"

/* `first` and `direction` say where the axes are in their array. */
static inline int64_t offset_over(const rows_args *args, int role, kiln_index index, int first,
                                  int direction, int rank) {
  const int64_t *strides = args->tensor[role].strides;
  uint64_t offset = 0;
#ifdef ROWS_K_RANK
  KILN_UNROLL
#else
  KILN_NO_UNROLL
#endif
  for (; rank > 1; rank--, first += direction) {
    const kiln_index rest = kiln_divmod(&index, args->shape[first]);
    offset += (uint64_t)(kiln_uindex)index * (kiln_uindex)strides[first];
    index = rest;
  }
  return (int64_t)(offset + (uint64_t)(kiln_uindex)index * (kiln_uindex)strides[first]);
}

static inline int64_t row_offset(const rows_args *args, int role, kiln_index row) {
#ifdef ROWS_K_RANK
  if (__builtin_expect(args->m_rank == 1, true))
    return offset_over(args, role, row, ROWS_M(0), -1, 1);
  return offset_over(args, role, row, ROWS_M(0), -1, ROWS_TUNED_M_RANK);
#else
  return offset_over(args, role, row, ROWS_M(0), -1, args->m_rank);
#endif
}

static inline int64_t column_offset(const rows_args *args, int role, kiln_index k) {
#ifdef ROWS_K_RANK
  return offset_over(args, role, k, 0, 1, ROWS_K_RANK);
#else
  return offset_over(args, role, k, 0, 1, args->k_rank);
#endif
}

static inline bool has_tensor(const rows_args *args, int role) {
  return args->tensor[role].type != KILN_NO_TYPE;
}

/* For a tensor of floats whose type is known at run time. */
static inline real load_float(kiln_type type, const void *array, int64_t at) {
  real value = 0;
  KILN_WITH_FLOAT (known, type)
    value = REAL(kiln_load)(known, array, at);
  return value;
}

static inline void store_float(kiln_type type, void *array, int64_t at, real value) {
  KILN_WITH_FLOAT (known, type)
    REAL(kiln_store)(known, array, at, value);
}

/* Statistics mostly have the compute type, and then nothing waits for the load. */
static inline real load_at(const rows_args *args, int role, int64_t offset) {
  const rows_operand *from = &args->tensor[role];
  if (__builtin_expect(from->type == REAL_TYPE, true))
    return ((const real *)from->data)[offset];
  return load_float(from->type, from->data, offset);
}

static inline void store_at(const rows_args *args, int role, int64_t offset, real value) {
  const rows_operand *to = &args->tensor[role];
  if (__builtin_expect(to->type == REAL_TYPE, true))
    ((real *)to->data)[offset] = value;
  else
    store_float(to->type, to->data, offset, value);
}

/* Each is for a tensor of floats. */
static inline real load_row(const rows_args *args, int role, kiln_index row) {
  return load_at(args, role, row_offset(args, role, row));
}

static inline void store_row(const rows_args *args, int role, kiln_index row, real value) {
  store_at(args, role, row_offset(args, role, row), value);
}

#endif
