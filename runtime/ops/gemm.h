/* What the files of the GEMM op share. */
#ifndef KILN_RUNTIME_GEMM_H
#define KILN_RUNTIME_GEMM_H

#include "kiln/ops/gemm.h"
#include "problem/problem.h"

/* Finds a function, or for NULL the identity, and checks that it can be an epilogue. */
kiln_status kiln_gemm_epilogue(const char *name, const kiln_function **function);

/* Fills in the problem's two forms, and which inputs d may be. `tensors` has one for each role, or
 * NULL. */
void kiln_gemm_normalise(kiln_problem *problem, const kiln_operand *const tensors[KILN_GEMM_ROLES],
                         bool atomic);

#endif
