#include "algorithms/batchnorm_infer_general.h"

typedef batchnorm_infer_general_params params;
#include "batchnorm/gpu/plan_one_launch.h"

const kiln_planner batchnorm_infer_general_planner = {.supports = supports,
                                                      .cost = cost,
                                                      .schedule = schedule,
                                                      .bind = bind_data,
                                                      .args_bytes = sizeof(batchnorm_args)};
