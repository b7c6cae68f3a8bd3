/* A tuned CPU instance's inner loop: the function over contiguous runs, which clang vectorises. */
#ifndef KILN_ELEMENTWISE_CPU_INNER_LOOP_H
#define KILN_ELEMENTWISE_CPU_INNER_LOOP_H

#include "elementwise/apply.h"
#include "elementwise/cpu/frame.h"
#include "kiln/kernel/cpu_memory.h"

enum { LANES = KILN_VECTOR_BYTES / sizeof(float), STRIDE = 64 };

/* An output is an input exactly or not at all, so iterations are independent. */
static inline void apply_to_run(scalars scalar, char *const run[TENSORS], int64_t count) {
  KILN_VECTORISE_BY(LANES)
  for (int64_t i = 0; i < count; i++) {
    compute_t in[INPUTS], out[OUTPUTS];
    KILN_FOR (t, INPUTS)
      in[t] = decode(TYPE[t], kiln_load_bits(run[t], size_of(t), i));
    apply_function(in, scalar.at, out);
    KILN_FOR (o, OUTPUTS)
      kiln_store_bits(run[INPUTS + o], size_of(INPUTS + o), i, encode(TYPE[INPUTS + o], out[o]));
  }
}

/* Prefetches that come in a burst stall the core, so each stride of a run has its own few. */
static void apply_to_runs(const void *args, const runs *todo) {
  const scalars scalar = scalars_of(args);
  const runs at = *todo;
  KILN_NO_UNROLL
  for (int64_t row = 0; row < at.rows; row++) {
    KILN_NO_UNROLL
    for (int64_t done = 0; done < at.count; done += STRIDE) {
      char *run[TENSORS];
      KILN_FOR (t, TENSORS) {
        run[t] = at.first[t] + row * at.pitch[t] + done * size_of(t);
        KILN_FOR (line, STRIDE * kiln_type_size(TYPE[t]) / KILN_CACHE_LINE)
          kiln_prefetch(run[t], at.ahead[t] + (int64_t)line * KILN_CACHE_LINE);
      }
      apply_to_run(scalar, run, kiln_min(at.count - done, STRIDE));
    }
  }
}

#endif
