#include "gemm_take/op/form.h"
#include "kiln/algorithm.h"

static double cost(const kiln_request *request) {
  return 1 + (double)((const take_form *)request->form)->count / 1000;
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  *(take_form *)out->args = *(const take_form *)request->form;
  out->launches[out->launch_count++] = (kiln_launch){.blocks = 1};
}

static void bind(const kiln_request *request, const kiln_binding *binding, void *args) {
  (void)request;
  take_form *to = args;
  to->x = binding->inputs[0];
  to->indices = binding->inputs[1];
  to->y = binding->outputs[0];
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = cost,
                                   .schedule = schedule,
                                   .bind = bind,
                                   .args_bytes = sizeof(take_form)};
