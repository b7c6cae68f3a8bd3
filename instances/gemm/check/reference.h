/* GEMM's reference, as grouped GEMM's uses it. */
#ifndef KILN_GEMM_CHECK_REFERENCE_H
#define KILN_GEMM_CHECK_REFERENCE_H

#include "kiln/check.h"

/* One element of one product of the batch, and what it sums. */
typedef struct product_place {
  int rank;
  int64_t coord[KILN_MAX_RANK];
  int64_t a_row, first_k, end_k;
} product_place;

void *gemm_prepare(const kiln_case *on);
kiln_range gemm_expect_at(const kiln_case *on, const void *prepared, const product_place *at);

#endif
