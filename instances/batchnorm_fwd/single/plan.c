#include "algorithms/batchnorm_fwd_single.h"

typedef batchnorm_fwd_single_params params;
#include "batchnorm/gpu/plan_one_launch.h"

const kiln_planner batchnorm_fwd_single_planner = {.supports = supports,
                                                   .cost = cost,
                                                   .schedule = schedule,
                                                   .bind = bind_data,
                                                   .args_bytes = sizeof(batchnorm_args)};
