/* The normal form of the ops that work on rows: softmax, cross-entropy, the norms and reduce.
 *
 * The kept axes, M, count the rows. The reduced axes, K, run along a row. */
#ifndef KILN_ROWS_OP_FORM_H
#define KILN_ROWS_OP_FORM_H

#include "kiln/types.h"

/* K's axes fill an array from its front and M's from its back, each fastest first. */
enum { ROWS_AXES = KILN_MAX_RANK + 1 };
#define ROWS_M(axis) (ROWS_AXES - 1 - (axis))

/* What a tensor is to a kernel. */
typedef enum rows_role {
  /* One value for each row. Ops share these four. */
  ROWS_MEAN = 0,
  ROWS_INV_STD = 1,
  ROWS_CHANNEL_SCALE = 2,
  ROWS_CHANNEL_BIAS = 3,
  ROWS_TARGET = 0,
  ROWS_LSE = 1,
  ROWS_LOSS = 2, /* or its gradient */
  ROWS_TOTAL = 0,

  ROWS_PLACE = 4, /* no memory: an element's offset is its row-major place in its row */
  ROWS_DSCALE = 5,
  ROWS_DBIAS = 6,

  /* One value for each element: two outputs, and then the inputs. */
  ROWS_RESULT = 7,
  ROWS_SUM = 8,
  ROWS_X = 9,
  ROWS_SECOND = 10, /* dy, a residual or a mask */
  ROWS_DSUM = 11,
  ROWS_SCALE = 12,
  ROWS_BIAS = 13,
  ROWS_FUSED = 14 /* the function's inputs after its first */
} rows_role;

/* How a row's terms combine. TWO is two sums. MOMENTS is the mean and the squared distances from
 * it. LOGSUMEXP_ADD has a plain sum too. rows/parameters.lua has the same list. */
/* clang-format off */
#define ROWS_EACH_REDUCTION(EACH)                                                                  \
  EACH(ROWS_NONE) EACH(ROWS_ADD) EACH(ROWS_ADD_TWO) EACH(ROWS_MULTIPLY) EACH(ROWS_MAX)             \
  EACH(ROWS_ARGMAX) EACH(ROWS_MOMENTS) EACH(ROWS_LOGSUMEXP) EACH(ROWS_LOGSUMEXP_ADD)               \
  EACH(ROWS_ADD_INTEGERS) EACH(ROWS_MULTIPLY_INTEGERS) EACH(ROWS_MAX_INTEGERS)                     \
  EACH(ROWS_ARGMAX_INTEGERS)
/* clang-format on */
#define ROWS_LISTED_(name) name,
typedef enum rows_reduction { ROWS_EACH_REDUCTION(ROWS_LISTED_) ROWS_REDUCTIONS } rows_reduction;

typedef struct rows_tensor {
  const char *name; /* NULL where the problem has none in this role */
  kiln_type type;
  int16_t alignment; /* of its first element, in bytes */
  int8_t place;      /* among the inputs, or the outputs */
  bool is_output;
  int64_t strides[ROWS_AXES];
} rows_tensor;

typedef struct rows_form {
  int64_t rows, length;
  /* So many consecutive rows share their statistics: a group norm's rows are channels. */
  int64_t members;
  int64_t channels; /* a group norm's; else 0 */
  int64_t run;      /* so many consecutive rows are evenly spaced in every tensor of elements */
  int64_t shape[ROWS_AXES];
  int m_rank, k_rank;
  kiln_type compute;
  rows_reduction reduction;
  int64_t option;  /* the op's own: `log`, `ignore` or `kind` */
  int own_scalars; /* 0 or 1, before the function's */
  int roles;
  rows_tensor tensor[];
} rows_form;

static inline bool rows_has(const rows_form *form, int role) {
  return role < form->roles && form->tensor[role].name;
}

#endif
