/* What every algorithm's plan.c hands to its kernel.c. */
#ifndef CUMSUM_ARGS_H
#define CUMSUM_ARGS_H

#include "cumsum/op/form.h"
#include "kiln/layout.h"

typedef struct cumsum_args {
  cumsum_form form;
  kiln_extent extents[KILN_MAX_RANK]; /* the form's shape, ready to divide by */
  const void *x;
  void *y;
} cumsum_args;

/* The offset of a row's first element. */
static inline int64_t row_start(const cumsum_args *args, const cumsum_tensor *tensor,
                                kiln_index row) {
  int64_t offset = 0;
  KILN_FOR (axis, KILN_MAX_RANK) {
    if (axis < args->form.rank) {
      const kiln_index rest = kiln_divmod(&row, args->extents[axis]);
      offset += row * tensor->strides[axis];
      row = rest;
    }
  }
  return offset;
}

#endif
