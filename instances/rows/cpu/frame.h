/* The CPU's frame for one formula and compute type, which ROWS_FRAME names. An instance adds only
 * its fused function. */
#ifndef KILN_ROWS_CPU_FRAME_H
#define KILN_ROWS_CPU_FRAME_H

#include "kiln/kernel/cpu_convert.h"
#include "rows/index.h"

/* Evenly spaced elements, along one row or across several. */
typedef struct run_place {
  int64_t row, k, count;
} run_place;

static inline int64_t run_stride(const rows_args *args, int role) {
  return args->tensor[role].strides[args->across ? ROWS_M(0) : 0];
}

static inline char *run_start(const rows_args *args, int role, run_place at) {
  const rows_operand *tensor = &args->tensor[role];
  return tensor->data + (row_offset(args, role, at.row) + column_offset(args, role, at.k)) *
                            kiln_type_size(tensor->type);
}

/* Applies the function to a run of its first input. `to` may be `first`. */
typedef void rows_function(const rows_args *args, run_place at, const real *first, real *to);

#define ROWS_FRAME_NAME_(name) KILN_FRAME(name)
#define rows_frame ROWS_FRAME_NAME_(ROWS_FRAME)

/* `function` is NULL for none. */
void rows_frame(const rows_args *args, const kiln_team *team, rows_function *function);

#endif
