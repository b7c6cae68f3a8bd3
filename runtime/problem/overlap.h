/* Whether strided tensors share a byte. Tensors that only interleave, such as two halves of each
 * row of a matrix, do not. Where a bounded search cannot tell, the answer is yes. */
#ifndef KILN_RUNTIME_OVERLAP_H
#define KILN_RUNTIME_OVERLAP_H

#include "kiln/kiln.h"

bool kiln_overlaps_itself(const kiln_operand *tensor);
bool kiln_overlap(const kiln_operand *a, const void *at_a, const kiln_operand *b, const void *at_b);

#endif
