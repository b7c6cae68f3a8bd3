/* A cumulative sum as its algorithms see it: rows of `length` elements. */
#ifndef CUMSUM_FORM_H
#define CUMSUM_FORM_H

#include "kiln/types.h"

typedef struct cumsum_tensor {
  kiln_type type;
  int alignment;                  /* of its first element, in bytes */
  int64_t step;                   /* along a row */
  int64_t strides[KILN_MAX_RANK]; /* from row to row */
} cumsum_tensor;

typedef struct cumsum_form {
  int64_t length, rows;
  int rank; /* of the axes that count the rows, fastest first */
  int64_t shape[KILN_MAX_RANK];
  cumsum_tensor x, y;
} cumsum_form;

#endif
