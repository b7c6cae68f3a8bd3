/* One wave's 16 x 16 product through common/matrix.h. It is compiled for each family and type. */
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

KILN_KERNEL(run, step_args) {
  kiln_tile_offset *offset = args->along_k ? offset_along_k : offset_across_k;
  kiln_lane_sums sums = {};
  for (int k = 0; k < PROBE_K; k += KILN_STEP_BYTES / kiln_type_size(TYPE)) {
    const kiln_fragment a = kiln_load_fragment(args->tiles, offset, args->along_k, 0, 0, k);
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
