#include "algorithms/batchnorm_bwd_cpu_tiled.h"

typedef batchnorm_bwd_cpu_tiled_params params;
#include "batchnorm/cpu/planning.h"

const kiln_planner batchnorm_bwd_cpu_tiled_planner = {.supports = supports,
                                                      .cost = cost,
                                                      .workspace = workspace,
                                                      .schedule = schedule,
                                                      .bind = bind_data,
                                                      .args_bytes = sizeof(batchnorm_args)};
