/* A GEMM as its algorithms see it: a batch of M x N x K products. */
#ifndef KILN_OPS_GEMM_H
#define KILN_OPS_GEMM_H

#include "kiln/kiln.h"

#define KILN_GEMM_BATCH_RANK (KILN_MAX_RANK - 2)

/* What a tensor is for. */
typedef enum kiln_gemm_role {
  KILN_GEMM_A, /* M x K */
  KILN_GEMM_B, /* N x K, so that both factors are read in the same way */
  /* M x N */
  KILN_GEMM_D,
  KILN_GEMM_C,
  KILN_GEMM_OPERAND, /* the first of the epilogue's further inputs */
  KILN_GEMM_ROLES = KILN_GEMM_OPERAND + KILN_GEMM_EPILOGUE_INPUTS
} kiln_gemm_role;

/* The places of the problem's scalars. */
enum { KILN_GEMM_ALPHA, KILN_GEMM_BETA, KILN_GEMM_SCALAR /* the first of the epilogue's */ };

typedef struct kiln_gemm_tensor {
  const char *name; /* NULL if the problem has no such tensor */
  int place;        /* among the problem's inputs; d is its only output */
  kiln_type type;
  int alignment;      /* of its first element, in bytes */
  int64_t strides[2]; /* 0 along an axis of size 1 */
  int64_t batch_strides[KILN_GEMM_BATCH_RANK];
} kiln_gemm_tensor;

/* An operand's value is (stored - zero) * scale. Their strides count blocks of the operand. */
typedef struct kiln_gemm_scaling {
  int64_t block[2];
  kiln_gemm_tensor scale, zero;
} kiln_gemm_scaling;

/* In a grouped GEMM the batch is the groups, and each product has only its own part of one axis. */
typedef struct kiln_gemm_groups {
  int axis;                       /* 0 for M, 1 for N and 2 for K */
  kiln_gemm_tensor offsets, rows; /* a plain GEMM has neither */
  int64_t source_rows;            /* of the operand that `rows` gathers from */
} kiln_gemm_groups;

/* What few products have, and the others need no room for. */
typedef struct kiln_gemm_extras {
  kiln_gemm_scaling scaling[2]; /* of a and b. Only for a planner with `takes_scales` */
  kiln_gemm_groups groups;
} kiln_gemm_extras;

/* N is the axis along which d's elements are nearer in memory, so a column-major d swaps the
 * caller's a and b. Batch axes that only lengthen M or N have become part of them. The rest are
 * simplified as an elementwise problem's axes are, so there is at least one. */
typedef struct kiln_gemm_form {
  int64_t m, n, k;
  const char *m_name, *n_name; /* what the caller knows them as */
  int batch_rank;
  int64_t batch_shape[KILN_GEMM_BATCH_RANK];
  int64_t batches;
  kiln_type compute; /* of the scaling and the epilogue */
  bool atomic;
  bool unscaled; /* the problem's scalars are the epilogue's alone, and alpha and beta are 1 */
  kiln_gemm_tensor tensor[KILN_GEMM_ROLES];
  const struct kiln_gemm_form *transposed; /* the same problem, with M and N swapped */
  const kiln_gemm_extras *extras;          /* or NULL */
  kiln_math math;
} kiln_gemm_form;

static inline const kiln_gemm_scaling *kiln_gemm_scaling_of(const kiln_gemm_form *form, int role) {
  static const kiln_gemm_scaling none = {.block = {1, 1}};
  return form->extras ? &form->extras->scaling[role] : &none;
}

static inline const kiln_gemm_groups *kiln_gemm_groups_of(const kiln_gemm_form *form) {
  static const kiln_gemm_groups none = {0};
  return form->extras ? &form->extras->groups : &none;
}

#endif
