/* The forward kernel that merges the splits of the keys, each weighted by its lse. */
#ifndef KILN_ATTENTION_GPU_MERGE_H
#define KILN_ATTENTION_GPU_MERGE_H

#include "attention/gpu/runs.h"
#include "kiln/kernel/shuffle.h"

/* A run of o, as a sum of splits that are weighted relative to the largest lse. */
typedef struct merged_run {
  compute_t largest, sum, o[RUN];
} merged_run;

static inline merged_run merge_runs(merged_run a, merged_run b) {
  merged_run both = {.largest = larger(a.largest, b.largest)};
  const compute_t shift = shift_for(both.largest);
  const compute_t of_a = exponential(a.largest - shift), of_b = exponential(b.largest - shift);
  both.sum = a.sum * of_a + b.sum * of_b;
  KILN_FOR (i, RUN)
    both.o[i] = a.o[i] * of_a + b.o[i] * of_b;
  return both;
}

/* One way's splits. Several are loaded at a time, since a decode step waits for this. */
KILN_GLUE merged_run merge_own_splits(const attention_pass *pass, run_place at, int way) {
  enum { TOGETHER = 4 };
  const compute_t *o = (const compute_t *)pass->result[0].data + offset_at(&pass->result[0], at),
                  *lse = (const compute_t *)pass->result[1].data + offset_at(&pass->result[1], at);
  merged_run all = {.largest = HIDDEN};
  KILN_NO_UNROLL
  for (int first = way; first < (int)pass->splits.size; first += TOGETHER * pass->ways) {
    merged_run parts[TOGETHER];
    KILN_FOR (i, TOGETHER) {
      const int split = first + i * pass->ways;
      parts[i] = (merged_run){.largest = HIDDEN, .sum = 1};
      if (split < (int)pass->splits.size) {
        parts[i].largest = lse[split * pass->split_stride[1]];
        kiln_load_values(COMPUTE, o + split * pass->split_stride[0] + at.run * RUN, parts[i].o,
                         RUN);
      }
    }
    KILN_FOR (i, TOGETHER)
      all = merge_runs(all, parts[i]);
  }
  return all;
}

KILN_KERNEL(merge, KERNEL_ARGS) {
  const attention_args *attention = &args->attention;
  const attention_form *form = &attention->form;
  const attention_pass *pass = &attention->pass[BY_QUERY];
  kiln_admit_launch();
  prefetch_args(attention);
  kiln_await_launch();
  EACH_JOB (job, pass->merged.jobs * pass->ways) {
    const int way = (int)job & (pass->ways - 1);
    const kiln_index index = job >> __builtin_ctz(pass->ways);
    const run_place at = run_at(&pass->merged, index);
    const bool wanted = index < pass->merged.jobs && is_in_sequence(form, CU_SEQLENS_Q, at.token);
    merged_run all = wanted ? merge_own_splits(pass, at, way) : (merged_run){0};
    KILN_NO_UNROLL
    for (int apart = 1; apart < pass->ways; apart *= 2)
      all = merge_runs(all, KILN_SHUFFLE_XOR(all, apart));
    if (!wanted || way > 0)
      continue;
    const row_end end = end_row(all.largest, all.sum, sink_of(form, at.head));
    KILN_FOR (i, RUN)
      all.o[i] *= end.weight;
    store_run(&form->tensor[O], offset_at(&form->tensor[O], at), at.run * RUN, form->value_dim,
              all.o);
    if (at.run == 0)
      store_element(&form->tensor[LSE], offset_at(&form->tensor[LSE], at), end.lse);
  }
}

#endif
