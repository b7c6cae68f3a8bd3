/* Transposes tile by tile, with the types known. */
#include "elementwise/cpu/inner_loop.h"
#include "elementwise/cpu_tiled/frame.h"

KILN_CPU_KERNEL(run, sided_args) {
  const inner_loop loop = {apply_to_runs, INPUTS, TENSORS, BYPASS_CACHE};
  KILN_FRAME(elementwise_tiles)(args, &loop, team);
}
