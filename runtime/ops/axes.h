/* Several tensors over one shape, reduced to the fewest axes that walk the same elements. */
#ifndef KILN_RUNTIME_AXES_H
#define KILN_RUNTIME_AXES_H

#include "kiln/kiln.h"

typedef struct kiln_axes {
  int rank, tensors;
  int64_t shape[KILN_MAX_RANK];
  int64_t strides[KILN_MAX_INPUTS + KILN_MAX_OUTPUTS][KILN_MAX_RANK];
} kiln_axes;

/* Drops axes of size 1, sorts the rest by the strides of tensor `key`, fastest first, and merges
 * neighbours that are contiguous in every tensor. At least one axis is left, and those past the
 * rank get size 1 and stride 0. */
kiln_axes kiln_simplify_axes(const kiln_axes *axes, int key);

#endif
