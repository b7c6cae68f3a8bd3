/* What the CPU's elementwise planners share. */
#ifndef KILN_ELEMENTWISE_CPU_PLANNING_H
#define KILN_ELEMENTWISE_CPU_PLANNING_H

#include "elementwise/traffic.h"

/* One thread's time for so many bytes, and so many vector and scalar instructions an element. */
static inline double serial_us(const kiln_request *request, double bytes, double vector_work,
                               double scalar_work, bool bypass_cache) {
  const problem_form *form = request->form;
  const kiln_machine *machine = request->machine;
  /* Data that fits in the cache is probably there, and its reader will want it there. */
  const bool cached = least_bytes(form) < (double)machine->cache_bytes / 2;
  /* A store first reads its line, unless it bypasses the cache. That saving depends on the
   * processor, and on some is a loss, so it is left for measurement to find. */
  for (int t = form->inputs; t < form->tensors; t++)
    bytes += tensor_bytes(form, t) * (bypass_cache ? 0.75 : 0.5);
  const double speed = machine->bytes_per_us / machine->units * (cached && !bypass_cache ? 3 : 1);
  const double work = (double)form->elements * (vector_work / machine->wave + scalar_work);
  return bytes / speed + work * machine->wave / (2 * machine->instructions_per_us);
}

static inline bool is_dense(const problem_form *form, int t) {
  return run_of(form, t, natural_order(form), 1, NULL) == form->elements;
}

/* The time of walk.c. */
static inline double walk_us(const kiln_request *request, double vector_work, int piece,
                             bool bypass_cache) {
  const problem_form *form = request->form;
  const double row = fmax(1, (double)form->shape[0]);
  double scalar_work = 40 / fmin(piece, fmax(row, 32));
  for (int t = 0; t < form->tensors; t++) {
    const int64_t stride = form->tensor[t].strides[0];
    if (!is_dense(form, t) && (row < 32 || stride != 1))
      scalar_work += 12 / row + (stride == 0 && row >= 32 ? 0.1 : 3);
  }
  return serial_us(request, linear_bytes(form, KILN_CACHE_LINE, 64), vector_work, scalar_work,
                   bypass_cache);
}

static inline void schedule_walk(const kiln_request *request, double serial, kiln_schedule *out) {
  const problem_form *form = request->form;
  linear_args *args = fill_linear_args(form, out);
  for (int t = 0; t < form->tensors; t++)
    args->tensor[t].access = is_dense(form, t) ? ACCESS_WIDE : ACCESS_GATHER;
  launch_once(out, form->elements > 0 ? kiln_cpu_threads(request->machine, serial) : 0);
}

#endif
