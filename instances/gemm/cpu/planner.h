/* The parts of a planner that follow from its design. Its plan.c defines design_of. */
#ifndef KILN_GEMM_CPU_PLANNER_H
#define KILN_GEMM_CPU_PLANNER_H

#include "gemm/cpu/planning.h"

static cpu_design design_of(const kiln_request *request);

static inline size_t workspace(const kiln_request *request) {
  const cpu_design design = design_of(request);
  cpu_args args;
  fill_blocking(request->machine, &design, &args);
  const int64_t threads = kiln_min(threads_of(request->machine, design.form), args.items);
  return threads ? (size_t)(threads * args.scratch_bytes + KILN_CACHE_LINE) : 0;
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const cpu_design design = design_of(request);
  cpu_args *args = (cpu_args *)out->args;
  fill_data(design.form, &args->data);
  fill_blocking(request->machine, &design, args);
  out->launches[out->launch_count++] =
      (kiln_launch){.blocks = kiln_min(threads_of(request->machine, design.form), args->items)};
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *untyped) {
  cpu_args *args = untyped;
  char *start = binding->workspace;
  bind_data(request, design_of(request).form, binding, &args->data);
  args->workspace = start ? start + -(uintptr_t)start % KILN_CACHE_LINE : NULL;
}

#endif
