/* A grouped GEMM's offsets and rows, as kernels take them. Its batch is its groups.
 *
 * They come from the device and may be wrong. An offset counts as no less than those before it, and
 * as no more than the axis has. A row that is out of range reads as zeros. */
#ifndef KILN_GEMM_GROUPS_H
#define KILN_GEMM_GROUPS_H

#include "gemm/args.h"

/* Groups divide AXIS_M, AXIS_N or the terms. */
enum { BY_TERMS = 2 };

typedef struct gemm_groups {
  int axis, count; /* a plain GEMM has NO_AXIS */
  int size;        /* of that axis */
  int source_rows;
  const int32_t *offsets, *rows; /* `rows` may be NULL */
  int64_t offsets_stride, rows_stride;
} gemm_groups;

/* Where a group ends, if those before it end at `start`. */
static inline int group_end(const gemm_groups *groups, int group, int start) {
  const int offset = groups->offsets[group * groups->offsets_stride];
  return offset < start ? start : offset < groups->size ? offset : groups->size;
}

static inline bool gathers(const gemm_groups *groups, int role) {
  return role == groups->axis && groups->rows;
}

/* The operand's row that a row of the product reads, or -1. */
static inline kiln_index source_row(const gemm_groups *groups, int role, kiln_index row) {
  if (!gathers(groups, role))
    return row;
  const int source = groups->rows[row * groups->rows_stride];
  return source >= 0 && source < groups->source_rows ? source : -1;
}

#endif
