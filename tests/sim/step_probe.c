/* One wave's 16 x 16 product through kiln/kernel/mma.h, under the names that common/matrix.h keeps
 * for released packs. It is compiled for each family and type. */
#define KILN_THREADS KILN_WAVE
#include "kiln/types.h"
typedef SUM sum_t;

#include "common/matrix.h"
#include "sim/step_probe.h"

static int offset_along_k(int role, int outer, int k) {
  return ((role * PROBE_SIDE + outer) * PROBE_K + k) * kiln_type_size(TYPE);
}

static int offset_across_k(int role, int outer, int k) {
  return ((role * PROBE_K + k) * PROBE_SIDE + outer) * kiln_type_size(TYPE);
}

static kiln_fragment gather(const char *tiles, kiln_tile_offset *offset, int k) {
  kiln_fragment fragment;
  const int size = kiln_type_size(TYPE);
  for (int i = 0; i < kiln_mma_fragment_elements(TYPE); i++) {
    const kiln_mma_coord at = kiln_mma_fragment_coord(TYPE, kiln_lane(), i);
    kiln_store_bits(&fragment, size, i,
                    kiln_load_bits(tiles + offset(0, at.outer, k + at.k), size, 0));
  }
  return fragment;
}

KILN_KERNEL(run, step_args) {
  kiln_tile_offset *offset = args->along_k ? offset_along_k : offset_across_k;
  kiln_lane_sums sums = {};
  for (int k = 0; k < PROBE_K; k += KILN_STEP_BYTES / kiln_type_size(TYPE)) {
    const kiln_fragment a = args->gathers_a
                                ? gather(args->tiles, offset, k)
                                : kiln_load_fragment(args->tiles, offset, args->along_k, 0, 0, k);
    const kiln_fragment b = kiln_load_fragment(args->tiles, offset, args->along_k, 1, 0, k);
    kiln_matrix_step(&a, &b, &sums);
  }
  for (int i = 0; i < KILN_LANE_SUMS; i++)
    args->d[kiln_sum_row(kiln_lane(), i) * PROBE_SIDE + kiln_sum_column(kiln_lane(), i)] =
        sums.at[i];
}

__attribute__((constructor)) static void announce(void) {
  add_step((step){FAMILY, TYPE, &KILN_JOIN(KILN_INSTANCE, run)});
}
