/* What the planners share. */
#ifndef CUMSUM_PLANNING_H
#define CUMSUM_PLANNING_H

#include "common/cost.h"
#include "cumsum/args.h"

static inline bool has_packed_rows(const cumsum_form *form, kiln_type type, kiln_why *why) {
  KILN_REQUIRE(form->x.type == type && form->y.type == type, "x is %s and y is %s, not both %s",
               kiln_type_name(form->x.type), kiln_type_name(form->y.type), kiln_type_name(type));
  KILN_REQUIRE(form->length <= 1 || (form->x.step == 1 && form->y.step == 1),
               "the axis is not contiguous in both x and y");
  return true;
}

static inline double bytes_of(const cumsum_form *form) {
  const int64_t elements = form->rows * form->length;
  return (double)(kiln_type_bytes(form->x.type, elements) +
                  kiln_type_bytes(form->y.type, elements));
}

/* With one block for each row, which takes `tile` elements at a time. */
static inline double gpu_time(const kiln_request *request, int threads, int tile,
                              double instructions_per_tile) {
  const cumsum_form *form = request->form;
  const double tiles = (double)kiln_ceil_div(form->length, tile), wait_us = 0.5;
  const kiln_gpu_work work = {.bytes = bytes_of(form),
                              .instructions =
                                  (double)form->rows * tiles * threads * instructions_per_tile,
                              .blocks = (double)form->rows,
                              .threads = threads};
  return kiln_gpu_time(request, work) + tiles * wait_us;
}

/* On one thread. */
static inline double cpu_time(const kiln_request *request, double instructions_per_element) {
  const cumsum_form *form = request->form;
  const kiln_machine *machine = request->machine;
  const double instructions =
      (double)form->rows * (40 + (double)form->length * instructions_per_element);
  return kiln_overlap(bytes_of(form) * machine->units / machine->bytes_per_us,
                      instructions * machine->wave / machine->instructions_per_us);
}

static inline void schedule_rows(const kiln_request *request, int64_t blocks, kiln_schedule *out) {
  cumsum_args *args = (cumsum_args *)out->args;
  args->form = *(const cumsum_form *)request->form;
  for (int axis = 0; axis < args->form.rank && args->form.rows > 0; axis++)
    args->extents[axis] = kiln_extent_of(args->form.shape[axis]);
  out->launches[out->launch_count++] = (kiln_launch){.blocks = kiln_min(blocks, args->form.rows)};
}

static inline void bind_rows(const kiln_request *request, const kiln_binding *binding, void *args) {
  (void)request;
  ((cumsum_args *)args)->x = binding->inputs[0];
  ((cumsum_args *)args)->y = binding->outputs[0];
}

#endif
