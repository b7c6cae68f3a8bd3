/* Walks the output in memory order, with the types known. */
#include "elementwise/cpu_run.h"

KILN_CPU_KERNEL(run, linear_args) {
  _Alignas(KILN_CACHE_LINE) char buffers[TENSORS][PIECE * sizeof(double)];
  const inner_loop loop = {apply_to_runs, INPUTS,          TENSORS,          BYPASS_CACHE,
                           PIECE,         (char *)buffers, sizeof buffers[0]};
  KILN_FRAME(elementwise_walk)(args, &loop, team);
}
