/* An elementwise problem as its algorithms see it. */
#ifndef KILN_OPS_ELEMENTWISE_H
#define KILN_OPS_ELEMENTWISE_H

#include "kiln/types.h"

/* A function's inputs and outputs together. */
#define KILN_ELEMENTWISE_TENSORS 12

typedef struct kiln_elementwise_tensor {
  const char *name;
  kiln_type type;
  int alignment; /* of its first element, in bytes */
  int64_t strides[KILN_MAX_RANK];
  int64_t span;     /* elements from its first to its last */
  int64_t elements; /* distinct ones: a broadcast counts once */
} kiln_elementwise_tensor;

/* Every tensor over one shape, broadcast and permuted. Axes of size 1 are gone, the rest are sorted
 * by the first output's strides, fastest first, and neighbours that are contiguous in every tensor
 * are merged. The rank is at least 1; axes beyond it have size 1 and stride 0. */
typedef struct kiln_elementwise_form {
  int rank;
  int64_t shape[KILN_MAX_RANK];
  int64_t elements;
  kiln_type compute;
  int inputs, tensors; /* inputs come first */
  kiln_elementwise_tensor tensor[KILN_ELEMENTWISE_TENSORS];
} kiln_elementwise_form;

#endif
