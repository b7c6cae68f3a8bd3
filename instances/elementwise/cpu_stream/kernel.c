/* Walks the output in memory order, with the types known. */
#include "elementwise/cpu/inner_loop.h"

/* A function with many wide tensors gets shorter pieces, so that its buffers fit the stack. */
enum {
  FITTING = KILN_CPU_STACK_BYTES / (TENSORS * WIDEST) / KILN_CACHE_LINE * KILN_CACHE_LINE,
  BUFFERED = (int)PIECE < FITTING ? PIECE : FITTING
};

KILN_CPU_KERNEL(run, linear_args) {
  _Alignas(KILN_CACHE_LINE) char buffers[TENSORS][BUFFERED * WIDEST];
  const inner_loop loop = {apply_to_runs, INPUTS, TENSORS, BYPASS_CACHE};
  KILN_FRAME(elementwise_walk)(args, &loop, (walk_buffers){buffers[0], sizeof buffers[0], BUFFERED},
                               team);
}
