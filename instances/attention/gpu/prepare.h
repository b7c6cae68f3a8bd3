/* The small kernels around the backward passes. `prepare` works out each query's statistics.
 * `finish` adds up the splits, and the sinks' gradients. */
#ifndef KILN_ATTENTION_GPU_PREPARE_H
#define KILN_ATTENTION_GPU_PREPARE_H

#include "attention/gpu/runs.h"
#include "kiln/kernel/reduce.h"

enum { WIDE = 2 * RUN };

static inline void load_wide(const attention_tensor *tensor, int64_t offset, int first, int dim,
                             compute_t values[WIDE]) {
  if (!ANY_LAYOUT && tensor->type == TYPE)
    kiln_load_values(TYPE, (const type_t *)tensor->data + offset + first, values, WIDE);
  else
    KILN_FOR (i, WIDE / RUN)
      load_run(tensor, offset, first + i * RUN, dim, values + i * RUN);
}

KILN_KERNEL(prepare, KERNEL_ARGS) {
  enum { LANES = ROW_LANES };
  const attention_args *attention = &args->attention;
  const attention_form *form = &attention->form;
  const attention_tensor *o = &form->tensor[O], *dout = &form->tensor[DO];
  kiln_admit_launch();
  kiln_await_launch();
  if (kiln_block() == 0 && kiln_thread() <= DV_KERNEL)
    attention->counters[kiln_thread()] = 0;
  EACH_JOB (job, attention->queries.jobs * LANES) {
    const bool wanted = job / LANES < attention->queries.jobs, leads = wanted && job % LANES == 0;
    const run_place at = run_at(&attention->queries, job / LANES);
    const compute_t lse =
        leads ? load_element(&form->tensor[LSE], offset_at(&form->tensor[LSE], at)) : 0;
    compute_t delta = 0;
    KILN_NO_UNROLL
    for (int d = (int)(job % LANES) * WIDE; wanted && d < form->value_dim; d += LANES * WIDE) {
      compute_t a[WIDE], b[WIDE];
      load_wide(o, offset_at(o, at), d, form->value_dim, a);
      load_wide(dout, offset_at(dout, at), d, form->value_dim, b);
      KILN_FOR (i, WIDE)
        delta += a[i] * b[i];
    }
    delta = KILN_WAVE_REDUCE(KILN_SUM, delta, LANES);
    /* Without SCORE_MOD the exponent is one FMA, in base 2. */
    const compute_t stats[] = {negated(lse) * (SCORE_MOD ? 1 : KILN_LOG2_E), delta};
    if (leads)
      kiln_store_values(
          COMPUTE, (compute_t *)attention->stats.data + offset_at(&attention->stats, at), stats, 2);
  }
}

KILN_GLUE void sum_splits(const attention_args *args, int by, int which, int role, int dim) {
  const attention_pass *pass = &args->pass[by];
  const attention_tensor *to = &args->form.tensor[role], *from = &pass->result[which];
  EACH_JOB (job, pass->splits.size > 1 ? pass->merged.jobs : 0) {
    const run_place at = run_at(&pass->merged, job);
    if (job >= pass->merged.jobs || at.run * RUN >= dim ||
        !is_in_sequence(&args->form, by == BY_KEY ? CU_SEQLENS_K : CU_SEQLENS_Q, at.token))
      continue;
    const compute_t *first = (const compute_t *)from->data + offset_at(from, at) + at.run * RUN;
    compute_t total[RUN] = {0};
    for (int split = 0; split < (int)pass->splits.size; split++) {
      compute_t part[RUN];
      kiln_load_values(COMPUTE, first + split * pass->split_stride[which], part, RUN);
      KILN_FOR (i, RUN)
        total[i] += part[i];
    }
    store_run(to, offset_at(to, at), at.run * RUN, dim, total);
  }
}

/* A block takes one head. */
KILN_GLUE void sum_sink_gradients(const attention_args *args) {
  const attention_form *form = &args->form;
  const attention_tensor *lse = &form->tensor[LSE], *dsinks = &form->tensor[DSINKS];
  const int sequences = has(form, CU_SEQLENS_Q) ? form->batches > 0 : form->batches;
  for (int head = kiln_block(); has(form, DSINKS) && head < form->heads; head += kiln_blocks()) {
    const compute_t sink = sink_of(form, head);
    double total = 0;
    for (kiln_index slot = kiln_thread(); slot < (kiln_index)sequences * form->query_tokens;
         slot += KILN_THREADS) {
      kiln_index token = slot;
      const int batch = (int)kiln_divmod(&token, args->queries.tokens);
      const run_place at = {batch, head, (int)token, 0};
      const compute_t delta =
          ((const compute_t *)args->stats.data)[offset_at(&args->stats, at) + 1];
      if (is_in_sequence(form, CU_SEQLENS_Q, at.token))
        total -= exponential(sink + negated(load_element(lse, offset_at(lse, at)))) * delta;
    }
    total = KILN_BLOCK_REDUCE(KILN_SUM, total, KILN_THREADS);
    if (kiln_thread() == 0)
      store_element(dsinks, offset_of(dsinks, 0, head, 0), (compute_t)total);
  }
}

KILN_KERNEL(finish, KERNEL_ARGS) {
  const attention_args *attention = &args->attention;
  kiln_admit_launch();
  kiln_await_launch();
  sum_splits(attention, BY_QUERY, 0, DQ, attention->form.dim);
  sum_splits(attention, BY_KEY, 0, DK, attention->form.dim);
  sum_splits(attention, BY_KEY, 1, DV, attention->form.value_dim);
  sum_sink_gradients(attention);
}

#endif
