/* ldmatrix and stmatrix: a warp moves four 8 x 8 matrices of 16-bit elements between shared memory
 * and the layout that mma.sync uses. Lanes 8i to 8i + 7 name the rows of matrix i. */
#ifndef KILN_KERNEL_LDMATRIX_H
#define KILN_KERNEL_LDMATRIX_H

#include "kiln/kernel/ptx.h"

/* NOLINTBEGIN(bugprone-branch-clone): it cannot tell two asm statements apart */

#define KILN_LDMATRIX(suffix)                                                                      \
  KILN_PTX("ldmatrix.sync.aligned.m8n8.x4" suffix                                                  \
           ".shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(r[0]),                                     \
           "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(kiln_shared_address(row)))

static inline kiln_vector kiln_ldmatrix(const void *row, bool transposed) {
  uint32_t r[4];
  if (transposed)
    KILN_LDMATRIX(".trans");
  else
    KILN_LDMATRIX("");
  return (kiln_vector){r[0], r[1], r[2], r[3]};
}

#define KILN_STMATRIX(suffix)                                                                      \
  KILN_PTX("stmatrix.sync.aligned.m8n8.x4" suffix                                                  \
           ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row),                                       \
           "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]))

/* From sm_90 on. `row` is a kiln_shared_address. */
static inline void kiln_stmatrix(uint32_t row, const uint32_t r[4], bool transposed) {
  if (transposed)
    KILN_STMATRIX(".trans");
  else
    KILN_STMATRIX("");
}

/* NOLINTEND(bugprone-branch-clone) */

#endif
