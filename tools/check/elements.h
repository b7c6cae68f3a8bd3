/* A tensor's elements, in memory order. Plain division and multiplication: the verifier shares no
 * indexing code with the kernels. */
#ifndef KILN_TOOLS_ELEMENTS_H
#define KILN_TOOLS_ELEMENTS_H

#include "kiln/kiln.h"

/* Threads take this many elements at a time. */
enum { BATCH = 1 << 14 };

typedef struct element {
  int64_t offset;
  int64_t coord[KILN_MAX_RANK];
} element;

/* A tensor's axes from nearest in memory to farthest. */
typedef struct memory_order {
  const kiln_operand *tensor;
  int axis[KILN_MAX_RANK];
} memory_order;

memory_order order_of(const kiln_operand *tensor);
/* Nearest axis fastest. */
element element_at(const memory_order *order, int64_t index);

static inline void advance(const memory_order *order, element *at) {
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

static inline int64_t offset_of(const kiln_operand *tensor, const int64_t *coord) {
  int64_t offset = 0;
  for (int i = 0; i < tensor->rank; i++)
    offset += coord[i] * tensor->strides[i];
  return offset;
}

#endif
