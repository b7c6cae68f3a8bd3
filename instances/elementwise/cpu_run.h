/* A tuned CPU instance's inner loop: the function over contiguous runs, which clang vectorises. */
#ifndef KILN_ELEMENTWISE_CPU_RUN_H
#define KILN_ELEMENTWISE_CPU_RUN_H

#include "elementwise/apply.h"
#include "elementwise/cpu_frame.h"

enum { LANES = KILN_VECTOR_BYTES / sizeof(float) };

/* An output is an input exactly or not at all, so iterations are independent. */
static void apply_to_run(const void *args, char *const runs[], int64_t count) {
  const elementwise_data *data = args;
  const scalars scalar = scalars_of(data);
  char *run[TENSORS];
  KILN_FOR (t, TENSORS)
    run[t] = runs[t];
#pragma clang loop vectorize(assume_safety) vectorize_width(LANES) interleave_count(2)             \
    unroll(disable)
  for (int64_t i = 0; i < count; i++) {
    compute_t in[INPUTS], out[OUTPUTS];
    KILN_FOR (t, INPUTS)
      in[t] = decode(TYPE[t], kiln_load_bits(run[t], size_of(t), i));
    apply_function(in, scalar.at, out);
    KILN_FOR (o, OUTPUTS)
      kiln_store_bits(run[INPUTS + o], size_of(INPUTS + o), i, encode(TYPE[INPUTS + o], out[o]));
  }
}

#endif
