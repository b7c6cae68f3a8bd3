/* The instance has defined UNROLL, and its function's INPUTS, OUTPUTS and kiln_fn_f32. */
#include "elementwise/cpu_flat/args.h"
#include "kiln/cpu.h"

KILN_CPU_KERNEL(run, flat_args) {
  const flat_args at = *args;
  const kiln_span mine = kiln_team_part(team, at.count);
  /* An output is an input exactly or not at all, so iterations are independent. */
#pragma clang loop vectorize(assume_safety) interleave_count(UNROLL)
  for (int64_t i = mine.begin; i < mine.end; i++) {
    float in[INPUTS], out[OUTPUTS];
    for (int t = 0; t < INPUTS; t++)
      in[t] = at.inputs[t][i];
    kiln_fn_f32(in, at.scalars, out);
    for (int t = 0; t < OUTPUTS; t++)
      at.outputs[t][i] = out[t];
  }
}
