/* A tensor's elements, in memory order. Plain division and multiplication: the verifier shares no
 * indexing code with the kernels. */
#ifndef KILN_CHECK_ELEMENTS_H
#define KILN_CHECK_ELEMENTS_H

#include "kiln/kiln.h"

/* Threads take this many elements at a time. */
enum { KILN_WALK_BATCH = 1 << 14 };

typedef struct kiln_element {
  int64_t offset;
  int64_t coord[KILN_MAX_RANK];
} kiln_element;

/* A tensor's axes from nearest in memory to farthest. */
typedef struct kiln_walk {
  const kiln_operand *tensor;
  int axis[KILN_MAX_RANK];
} kiln_walk;

kiln_walk kiln_walk_of(const kiln_operand *tensor);
/* Nearest axis fastest. */
kiln_element kiln_element_at(const kiln_walk *order, int64_t index);

static inline void kiln_walk_on(const kiln_walk *order, kiln_element *at) {
  const kiln_operand *tensor = order->tensor;
  for (int i = 0; i < tensor->rank; i++) {
    const int axis = order->axis[i];
    at->offset += tensor->strides[axis];
    if (++at->coord[axis] < tensor->shape[axis])
      return;
    at->offset -= tensor->shape[axis] * tensor->strides[axis];
    at->coord[axis] = 0;
  }
}

static inline int64_t kiln_offset_at(const kiln_operand *tensor, const int64_t *coord) {
  int64_t offset = 0;
  for (int i = 0; i < tensor->rank; i++)
    offset += coord[i] * tensor->strides[i];
  return offset;
}

#endif
