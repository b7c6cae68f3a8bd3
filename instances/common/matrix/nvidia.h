/* common/matrix.h with mma.sync. A tile of i8 must have its lines along K. */
#ifndef KILN_COMMON_MATRIX_NVIDIA_H
#define KILN_COMMON_MATRIX_NVIDIA_H

#ifndef KILN_PLATFORM_HEADER
#include "common/matrix/ptx.h"
#endif

typedef struct kiln_lane_sums {
  sum_t at[KILN_LANE_SUMS];
} kiln_lane_sums;

enum { KILN_STEP_BYTES = 32 };

/* Four squares of 8 rows and 16 bytes: the upper and lower rows, and then both further along K. Of
 * f64, one element from the upper rows and one from the lower. */
typedef kiln_vector kiln_fragment;

KILN_GLUE kiln_fragment kiln_load_fragment(const char *tile, kiln_tile_offset *offset, bool along_k,
                                           int role, int outer, int k) {
  const int lane = kiln_lane();
  if (TYPE == KILN_F64) {
    kiln_fragment fragment = {0};
    KILN_FOR (i, 2) {
      const char *element = tile + offset(role, outer + 8 * i + lane / 4, k + lane % 4);
      fragment = kiln_vector_put(fragment, 8, i, kiln_load_bits(element, 8, 0));
    }
    return fragment;
  }
  const int deeper = k + lane / 16 * 16 / kiln_type_size(TYPE);
  return along_k ? kiln_ldmatrix(tile + offset(role, outer + lane % 16, deeper), false)
                 : kiln_ldmatrix(tile + offset(role, outer + (lane & 8), deeper + lane % 8), true);
}

/* Sums go by 8 columns, then by 8 rows, then by neighbours. */
KILN_GLUE void kiln_matrix_step(const kiln_fragment *a, const kiln_fragment *b,
                                kiln_lane_sums *sums) {
  KILN_FOR (half, 2) {
    sum_t *c = &sums->at[4 * half];
    if (TYPE == KILN_F64)
      KILN_FOR (i, 2)
        kiln_mma_m8n8k4(kiln_as_f64(kiln_vector_get(*a, 8, i)),
                        kiln_as_f64(kiln_vector_get(*b, 8, half)), c + 2 * i);
    else
      kiln_mma_m16n8(TYPE, *a, (*b)[half], (*b)[half + 2], c);
  }
}

static inline int kiln_sum_row(int lane, int i) {
  return i / 2 % 2 * 8 + lane / 4;
}

static inline int kiln_sum_column(int lane, int i) {
  return i / 4 * 8 + lane % 4 * 2 + i % 2;
}

#endif
