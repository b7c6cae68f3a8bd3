#include "algorithms/elementwise_general.h"
#include "elementwise/traffic.h"

typedef elementwise_general_params params;

static int64_t blocks_of(const kiln_request *request) {
  const problem_form *form = request->form;
  return kiln_ceil_div(form->elements, ((const params *)request->params)->block_threads);
}

static double cost(const kiln_request *request) {
  const problem_form *form = request->form;
  const double per_element =
      arithmetic_of(request) + 60 + 16.0 * form->rank + form->tensors * (40 + 4.0 * form->rank);
  /* Even one block must wait for its long, branching code to be fetched. */
  const double fetch_us = 1, bytes = linear_bytes(form, 32, 256);
  describe_problem(request, bytes);
  return fetch_us +
         kiln_gpu_time(
             request, (kiln_gpu_work){.bytes = bytes,
                                      .instructions = (double)form->elements * per_element,
                                      .blocks = (double)blocks_of(request),
                                      .threads = ((const params *)request->params)->block_threads});
}

static void schedule(const kiln_request *request, kiln_schedule *out) {
  fill_linear_args(request->form, out);
  launch_once(out, blocks_of(request));
}

const kiln_planner elementwise_general_planner = {.supports = kiln_supports_everything,
                                                  .cost = cost,
                                                  .schedule = schedule,
                                                  .bind = bind_data,
                                                  .args_bytes = offsetof(linear_args, tensor),
                                                  .tensor_bytes = sizeof(struct linear_tensor)};
