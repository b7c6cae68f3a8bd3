/* Problems with narrow operands, scales or groups, for the self-test of both GEMM ops. */
#ifndef KILN_GEMM_CHECK_SCALED_PROBLEMS_H
#define KILN_GEMM_CHECK_SCALED_PROBLEMS_H

#include "kiln/check.h"

/* Sizes on the edges of the instance's tile. What it leaves open is drawn for each problem. */
void make_scaled(kiln_suite *to);

#endif
