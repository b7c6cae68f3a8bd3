/* One tensor of a problem: checking it, and its order in memory. */
#ifndef KILN_RUNTIME_OPERAND_H
#define KILN_RUNTIME_OPERAND_H

#include "kiln/kiln.h"

/* Elements, and the distance from first to last, stay below this: no product of theirs overflows.
 */
#define KILN_MAX_ELEMENTS ((int64_t)1 << 56)

kiln_status kiln_operand_from(const char *name, const kiln_tensor_desc *desc,
                              kiln_operand *operand);

bool kiln_is_described(const kiln_tensor_desc *desc);
/* Takes whatever a description leaves out from `inferred`, to which the result may point. */
kiln_tensor_desc kiln_completed(const kiln_tensor_desc *desc, const kiln_operand *inferred);

/* The axes from outermost to innermost in memory. Ties keep their order. */
void kiln_memory_order(const kiln_operand *operand, int64_t order[KILN_MAX_RANK]);
/* Packed strides for that order, or row-major ones for NULL. Too large a shape gives strides that
 * kiln_operand_from refuses. */
void kiln_packed_strides(int rank, const int64_t *shape, const int64_t *order, int64_t *strides);
/* Whether each of 0 to count - 1 is there once. */
bool kiln_is_permutation(const int64_t *axes, int count);

/* The stride of an axis that is counted from the last, from 1. It is 0 where the axis broadcasts,
 * and for a NULL tensor. */
int64_t kiln_stride_from_end(const kiln_operand *tensor, int back);

/* Of the first element, in bytes. */
int kiln_alignment_of(const kiln_operand *operand);

typedef struct kiln_shape_text {
  char text[KILN_MAX_RANK * 21];
} kiln_shape_text;

/* "2x3", or "scalar". */
kiln_shape_text kiln_show_shape(int rank, const int64_t *shape);

#endif
