/* A pool as its algorithms see it. It always has three spatial axes, of which some may be of
 * size 1. */
#ifndef KILN_POOL_OP_FORM_H
#define KILN_POOL_OP_FORM_H

#include "kiln/types.h"

/* The spatial axes come first, from the last in a tensor's shape. */
enum { POOL_W, POOL_H, POOL_D, POOL_SPATIAL, POOL_C = POOL_SPATIAL, POOL_N, POOL_AXES };
/* x or dx; y or dy; and the indices. */
enum { POOL_IMAGE, POOL_POOLED, POOL_INDICES, POOL_TENSORS };

typedef struct pool_axis {
  int64_t size, windows; /* of the image, and of what is pooled */
  int64_t window, stride, dilation, pad_lo, pad_hi;
} pool_axis;

typedef struct pool_tensor {
  kiln_type type; /* KILN_NO_TYPE without indices */
  int alignment;  /* of its first element, in bytes */
  int64_t strides[POOL_AXES];
} pool_tensor;

typedef struct pool_form {
  bool backward, average, count_pad;
  kiln_type compute;
  int64_t images, channels;
  pool_axis axis[POOL_SPATIAL];
  pool_tensor tensor[POOL_TENSORS];
} pool_form;

#endif
