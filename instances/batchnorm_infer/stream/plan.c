#include "algorithms/batchnorm_infer_stream.h"

typedef batchnorm_infer_stream_params params;
#include "batchnorm/gpu/plan_one_launch.h"

const kiln_planner batchnorm_infer_stream_planner = {.supports = supports,
                                                     .cost = cost,
                                                     .schedule = schedule,
                                                     .bind = bind_data,
                                                     .args_bytes = sizeof(batchnorm_args)};
