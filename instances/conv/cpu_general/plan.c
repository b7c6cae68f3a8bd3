/* The planner of every direction's general CPU instance. */
#include "conv/cpu/planner.h"
#include "gemm/cpu_general/design.h"

static double cost_conv(const kiln_request *request) {
  describe_layer(request);
  return gathering_factor(request->form) * cost(request);
}

const kiln_planner KILN_PLANNER = {.supports = kiln_supports_everything,
                                   .cost = cost_conv,
                                   .schedule = schedule_conv,
                                   .bind = bind_conv,
                                   .args_bytes = sizeof(conv_args)};
