#include "algorithms/batchnorm_bwd_multiblock.h"

typedef batchnorm_bwd_multiblock_params params;
#include "batchnorm/gpu/plan_multiblock.h"

const kiln_planner batchnorm_bwd_multiblock_planner = {.supports = supports,
                                                       .cost = cost,
                                                       .workspace = workspace,
                                                       .schedule = schedule,
                                                       .bind = bind_data,
                                                       .args_bytes = sizeof(batchnorm_args)};
