/* Walks the output in memory order, and widens each piece to f64. */
#include "elementwise/cpu_frame.h"
#include "elementwise/widened.h"

enum { PIECE = 256 };

static inline void apply_as(const elementwise_data *data, kiln_type compute,
                            double wide[TENSORS][PIECE], int64_t count) {
#pragma clang loop vectorize(assume_safety) interleave_count(1) unroll(disable)
  for (int64_t i = 0; i < count; i++) {
    double in[INPUTS], out[OUTPUTS];
    KILN_FOR (t, INPUTS)
      in[t] = wide[t][i];
    apply_widened(data, compute, in, out);
    KILN_FOR (o, OUTPUTS)
      wide[INPUTS + o][i] = out[o];
  }
}

/* A walk asks for one row at a time. */
static void apply_to_runs(const void *untyped, const runs *todo) {
  const int64_t count = todo->count;
  const linear_args *args = untyped;
  _Alignas(KILN_CACHE_LINE) double wide[TENSORS][PIECE];
  for (int t = 0; t < INPUTS; t++)
    KILN_FRAME(elementwise_convert)(args->tensor[t].type, todo->first[t], wide[t], count, true);
  if (args->compute == KILN_F32)
    apply_as(&args->data, KILN_F32, wide, count);
  else if (args->compute == KILN_F64)
    apply_as(&args->data, KILN_F64, wide, count);
  else
    apply_as(&args->data, KILN_I64, wide, count);
  for (int t = INPUTS; t < TENSORS; t++)
    KILN_FRAME(elementwise_convert)(args->tensor[t].type, todo->first[t], wide[t], count, false);
}

KILN_CPU_KERNEL(run, linear_args) {
  _Alignas(KILN_CACHE_LINE) char buffers[TENSORS][PIECE * sizeof(double)];
  const inner_loop loop = {apply_to_runs, INPUTS,          TENSORS,          false,
                           PIECE,         (char *)buffers, sizeof buffers[0]};
  KILN_FRAME(elementwise_walk)(args, &loop, team);
}
