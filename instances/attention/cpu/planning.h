/* What the CPU's planners share: the layout of the workspace, and the launch. */
#ifndef KILN_ATTENTION_CPU_PLANNING_H
#define KILN_ATTENTION_CPU_PLANNING_H

#include "attention/cpu/args.h"
#include "attention/planning.h"
#include "kiln/cpu.h"

typedef struct cpu_design {
  int m, n, parts, threads;
  int size; /* of the compute type */
  int64_t lines[MATRICES], columns[MATRICES];
  int64_t sums_lines, sums_columns;
} cpu_design;

static inline int64_t streams_of(const attention_form *form) {
  return (int64_t)form->batches * form->kv_heads;
}

/* The keys that a typical row sees, over the rows of all heads. */
static inline double scores_of(const attention_form *form) {
  enum { SAMPLES = 4 };
  const sequence typical = typical_sequence(form);
  double keys = 0;
  for (int i = 0; i < SAMPLES; i++) {
    const int token = (int)((2 * i + 1) * (int64_t)typical.queries / SAMPLES / 2);
    const range seen = seen_by(typical.sees, (range){token, token + 1}, typical.keys);
    keys += seen.end - seen.begin;
  }
  return keys / SAMPLES * typical.queries * form->heads * form->batches;
}

/* The parts that give each thread so many items, where the key heads are too few for that. */
static inline int parts_for(const attention_form *form, int threads, int each, int64_t most) {
  const int64_t streams = kiln_max(streams_of(form), 1);
  const bool equal = !has(form, CU_SEQLENS_Q) && !has(form, SEQLENS_K);
  if (threads == 1 || (equal && streams % threads == 0))
    return 1;
  return (int)kiln_max(1, kiln_min(kiln_ceil_div((int64_t)threads * each, streams), most));
}

/* What one thread would need for all the work, as the time of the team. */
static inline double team_time(const kiln_request *request, const cpu_design *design,
                               double serial_us) {
  const double items = fmax(1, (double)streams_of(request->form) * design->parts), wake_us = 2;
  kiln_trait(request, "threads", design->threads);
  kiln_trait(request, "lanes", request->lanes);
  return serial_us / items * ceil(items / design->threads) + (design->threads > 1) * wake_us;
}

/* An odd number of cache lines, so that a column falls into all the cache's sets. */
static inline int64_t pitch_for(int64_t columns, int size) {
  return (kiln_ceil_div(columns * size, KILN_CACHE_LINE) | 1) * KILN_CACHE_LINE / size;
}

/* Fills in all but the pointers and the scale, and gives the bytes of the workspace. It has room to
 * align, a line for the counter, the threads' matrices and the sums. */
static inline int64_t describe(const attention_form *form, const cpu_design *design,
                               cpu_args *args) {
  *args = (cpu_args){.form = *form,
                     .m = design->m,
                     .n = design->n,
                     .parts = design->parts,
                     .items = streams_of(form) * design->parts,
                     .sums_pitch = pitch_for(design->sums_columns, design->size)};
  for (int i = 0; i < MATRICES; i++) {
    args->matrix_at[i] = args->thread_bytes;
    args->pitch[i] = pitch_for(design->columns[i], design->size);
    args->thread_bytes += design->lines[i] * args->pitch[i] * design->size;
  }
  args->sums_bytes = design->sums_lines * args->sums_pitch * design->size;
  args->sums_at = design->threads * args->thread_bytes;
  return 2 * (int64_t)KILN_CACHE_LINE + args->sums_at +
         (design->parts > 1 ? args->items : design->threads) * args->sums_bytes;
}

static inline size_t workspace_of(const kiln_request *request, const cpu_design *design) {
  cpu_args args;
  return (size_t)describe(request->form, design, &args);
}

static inline void schedule_team(const kiln_request *request, const cpu_design *design,
                                 kiln_schedule *out) {
  describe(request->form, design, (cpu_args *)out->args);
  out->launches[out->launch_count++] = (kiln_launch){.blocks = design->threads};
}

static inline void bind_team(const kiln_request *request, const kiln_binding *binding,
                             void *untyped) {
  (void)request;
  cpu_args *args = untyped;
  char *first = (char *)binding->workspace + -(uintptr_t)binding->workspace % KILN_CACHE_LINE;
  bind_tensors(binding, &args->form);
  args->scale = binding->scalars[0];
  args->counter = (int64_t *)first;
  args->scratch = first + KILN_CACHE_LINE;
}

#endif
