/* A BatchNorm problem as its algorithms see it: M channels of K values each. */
#ifndef KILN_OPS_BATCHNORM_H
#define KILN_OPS_BATCHNORM_H

#include "kiln/kiln.h"

/* What a tensor is for. A problem has only some of them. */
typedef enum kiln_batchnorm_role {
  /* M x K */
  KILN_BN_X,
  KILN_BN_DY,
  KILN_BN_RESULT,  /* y or dx */
  KILN_BN_OPERAND, /* the first of the fused function's further inputs */
  /* M */
  KILN_BN_SCALE = KILN_BN_OPERAND + KILN_BATCHNORM_FN_INPUTS,
  KILN_BN_BIAS,
  KILN_BN_DSCALE,
  KILN_BN_DBIAS,
  KILN_BN_MEAN,
  KILN_BN_VAR,
  KILN_BN_INV_STD,
  KILN_BN_RUNNING_MEAN,
  KILN_BN_RUNNING_VAR,
  KILN_BN_NEW_RUNNING_MEAN,
  KILN_BN_NEW_RUNNING_VAR,
  KILN_BN_COUNT,
  KILN_BN_STATE, /* its k_strides step from mean to M2 to count, and from one state to the next */
  KILN_BN_ROLES
} kiln_batchnorm_role;

typedef struct kiln_batchnorm_tensor {
  const char *name; /* NULL if the problem has no such tensor */
  bool is_output;
  int place; /* among the problem's inputs, or its outputs */
  kiln_type type;
  int alignment; /* of its first element, in bytes */
  int64_t span;
  int64_t m_strides[KILN_MAX_RANK], k_strides[KILN_MAX_RANK];
} kiln_batchnorm_tensor;

/* The kept axes, or the reduced ones. Those of size 1 are gone, the rest are sorted by x's strides,
 * fastest first, and neighbours that are contiguous in every tensor are merged. The rank is at
 * least 1; axes beyond it have size 1 and stride 0. */
typedef struct kiln_batchnorm_axes {
  int rank;
  int64_t shape[KILN_MAX_RANK];
  int64_t size;
} kiln_batchnorm_axes;

typedef struct kiln_batchnorm_form {
  kiln_batchnorm_axes m, k;
  kiln_type compute;
  bool measures; /* the statistics come from x */
  bool sums;     /* dscale and dbias come from dy */
  bool frozen;
  bool biased_running_var;
  int64_t states;      /* how many a merge takes; otherwise 0 */
  int function_scalar; /* where the function's scalars start, after eps and perhaps momentum */
  kiln_batchnorm_tensor tensor[KILN_BN_ROLES];
} kiln_batchnorm_form;

#endif
