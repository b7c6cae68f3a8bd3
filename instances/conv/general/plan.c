/* The planner of every direction's general GPU instance. */
#include "conv/gpu/args.h"
#include "conv/planning.h"
#include "gemm/general/design.h"

/* Locating an element takes several times as long as a plain GEMM's does. */
static double cost(const kiln_request *request) {
  const gpu_design design = general_design(request);
  describe_layer(request);
  return 3 * estimate(request, &design);
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const kiln_conv_form *form = request->form;
  const gpu_design design = general_design(request);
  conv_args *args = (conv_args *)out->args;
  fill_args(request->machine, &design, out, &args->gemm);
  args->geometry = geometry_of(form);
  /* The kernel's threads go along K first where this stride is 1. */
  const bool over_positions = form->direction == KILN_CONV_WEIGHT;
  const kiln_conv_strides *a = &form->strides[A], *b = &form->strides[B];
  args->gemm.data.tensor[A].strides[DEPTH] = over_positions ? a->spatial[0] : a->channel;
  args->gemm.data.tensor[B].strides[DEPTH] = over_positions ? b->spatial[0] : b->tap_channel;
  out->launches[out->launch_count++] = (kiln_launch){.blocks = args->gemm.scheduler.work_tiles};
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  bind_data(request, request->form, binding, &((conv_args *)args)->gemm.data);
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = sizeof(conv_args)};
