/* What the files of the GEMM op share. */
#ifndef KILN_GEMM_OP_PROBLEM_H
#define KILN_GEMM_OP_PROBLEM_H

#include "kiln/op.h"
#include "kiln/ops/gemm.h"

/* Finds a function, or for NULL the identity, and checks that it can be an epilogue. */
kiln_status kiln_gemm_epilogue(const char *name, const kiln_function **function);

/* Adds the inputs of the problem's epilogue, each of which must broadcast to `result`, and is like
 * `usual` where it is not described. */
kiln_status kiln_add_epilogue_inputs(kiln_problem *problem, const kiln_tensor_desc *descs,
                                     const kiln_operand *usual, const kiln_operand *result,
                                     const kiln_operand **added);

/* A checked GEMM. */
typedef struct kiln_gemm_parts {
  const kiln_operand *tensors[KILN_GEMM_ROLES]; /* or NULL */
  int places[KILN_GEMM_ROLES];
  kiln_type compute;
  bool atomic, unscaled;
} kiln_gemm_parts;

/* Fills in the form and its transpose. Returns a bit for each input that d may be. */
uint32_t kiln_gemm_normalise(const kiln_gemm_parts *parts, kiln_gemm_form forms[2]);

#endif
