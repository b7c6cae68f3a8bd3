/* quantize as its algorithms see it, and the argument of their kernels. */
#ifndef KILN_QUANTIZE_FORM_H
#define KILN_QUANTIZE_FORM_H

#include "kiln/layout/index.h"
#include "kiln/types.h"

enum { X, Y, SCALE, TENSORS };
enum { ROWS_RANK = 3 }; /* the most axes that `rows` takes */

typedef struct quantize_axis {
  kiln_extent size, block, blocks;
  int64_t strides[TENSORS];
} quantize_axis;

/* Axes of size 1 are gone. The rest go by x's strides, fastest first, and neighbours are merged
 * where the blocks and all three tensors allow it. There is at least one. */
typedef struct quantize_form {
  int rank;
  kiln_type type[TENSORS], compute;
  int alignment[TENSORS]; /* of the first element, in bytes */
  int64_t elements, blocks;
  double largest; /* of y's type */
  quantize_axis axis[KILN_MAX_RANK];
} quantize_form;

typedef struct quantize_args {
  void *data[TENSORS];
  /* In the workspace, a number for each block, in the order of the axes: first its largest
   * magnitude, and then its scale. */
  void *table;
  int lanes_log2; /* of the threads that share a block, in `rows` */
  bool by_rows;   /* on the CPU: each thread takes whole blocks */
  quantize_form form;
} quantize_args;

#endif
