/* Transposes tile by tile, with the types known. */
#include "elementwise/cpu_run.h"

KILN_CPU_KERNEL(run, sided_args) {
  _Alignas(KILN_CACHE_LINE) char buffers[TENSORS][TILE_A * TILE_B * WIDEST + KILN_CACHE_LINE];
  const inner_loop loop = {apply_to_runs,   INPUTS,           TENSORS, BYPASS_CACHE, 0,
                           (char *)buffers, sizeof buffers[0]};
  KILN_FRAME(elementwise_tiles)(args, &loop, team);
}
