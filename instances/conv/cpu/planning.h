/* Adds a convolution's geometry to a CPU GEMM's plan. */
#ifndef KILN_CONV_CPU_PLANNING_H
#define KILN_CONV_CPU_PLANNING_H

#include "conv/cpu/args.h"
#include "conv/planning.h"
#include "gemm/cpu/planning.h"

static inline void conv_schedule(const kiln_request *request, cpu_design design,
                                 kiln_schedule *out) {
  const kiln_conv_form *form = request->form;
  conv_args *args = (conv_args *)out->args;
  cpu_schedule(request, design, out);
  args->direction = form->direction;
  args->axes = spatial_axes(form);
  args->geometry = geometry_of(form);
  /* Only a run of channels is evenly spaced. */
  args->gemm.store_axis = AXIS_N;
  for (int role = D; role < KILN_GEMM_ROLES; role++)
    args->gemm.data.tensor[role].strides[AXIS_N] = form->strides[role].channel;
  /* With strides, the filters are packed whole, and the loops fetch their next block ahead. */
  gemm_tensor *w = &args->gemm.data.tensor[B];
  if (form->direction == KILN_CONV_FORWARD && has_packed_filters(form, B)) {
    w->strides[OUTER] = form->strides[B].channel;
    w->strides[DEPTH] = 1;
    w->batch_strides[1] = form->strides[B].group;
  }
}

static inline void conv_bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  cpu_bind(request, request->form, binding, args);
}

/* What gathering adds to a GEMM's time. Each piece costs about a thousand multiply-adds, and each
 * of its rows a hundred. */
static inline double gathering_factor(const kiln_conv_form *form) {
  const double pieces = 1.0 / (double)kiln_max(form->axis[0].positions, 1) + 0.1;
  const axis_map map = map_of(form, 0, 0);
  const int64_t taps = row_run_step(form->window_channels, &map, &form->strides[A]) ? map.taps : 1;
  return 1.01 + 1000 * pieces /
                    ((double)kiln_max(form->window_channels * taps, 1) *
                     (double)kiln_max(form->gemm.n, 8));
}

#endif
