#include "algorithms/conv_fwd_direct.h"
#include "common/cost.h"
#include "conv_fwd/direct/args.h"

static bool supports(const kiln_request *request, kiln_why *why) {
  const kiln_conv_form *form = request->form;
  const kiln_gemm_tensor *tensor = form->gemm.tensor;
  KILN_REQUIRE(!tensor[KILN_GEMM_C].name, "it adds no bias");
  for (int role = KILN_GEMM_A; role <= KILN_GEMM_D; role++)
    KILN_REQUIRE(tensor[role].type == KILN_F32, "%s is not f32", tensor[role].name);
  return true;
}

static int64_t count_of(const kiln_conv_form *form) {
  return form->gemm.m * form->gemm.n * form->groups;
}

static double serial_us(const kiln_conv_form *form) {
  return 0.002 * (double)count_of(form) * (double)(form->gemm.k + 20);
}

static double cost(const kiln_request *request) {
  return kiln_cpu_time(request, serial_us(request->form));
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  const kiln_conv_form *form = request->form;
  direct_args *args = (direct_args *)out->args;
  *args = (direct_args){.count = count_of(form),
                        .images = form->images,
                        .groups = form->groups,
                        .channels = form->gemm.n,
                        .window_channels = form->window_channels,
                        .axis = {form->axis[0], form->axis[1], form->axis[2]},
                        .of_x = form->strides[KILN_GEMM_A],
                        .of_w = form->strides[KILN_GEMM_B],
                        .of_y = form->strides[KILN_GEMM_D]};
  const int threads = kiln_cpu_threads(request->machine, serial_us(form));
  out->launches[out->launch_count++] = (kiln_launch){.blocks = args->count ? threads : 0};
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  const kiln_conv_form *form = request->form;
  direct_args *to = args;
  to->x = binding->inputs[form->gemm.tensor[KILN_GEMM_A].place];
  to->w = binding->inputs[form->gemm.tensor[KILN_GEMM_B].place];
  to->y = binding->outputs[0];
}

const kiln_planner conv_fwd_direct_planner = {.supports = supports,
                                              .cost = cost,
                                              .schedule = schedule,
                                              .bind = bind,
                                              .args_bytes = sizeof(direct_args)};
