#include "algorithms/batchnorm_fwd_multiblock.h"

typedef batchnorm_fwd_multiblock_params params;
#include "batchnorm/gpu/plan_multiblock.h"

const kiln_planner batchnorm_fwd_multiblock_planner = {.supports = supports,
                                                       .cost = cost,
                                                       .workspace = workspace,
                                                       .schedule = schedule,
                                                       .bind = bind_data,
                                                       .args_bytes = sizeof(batchnorm_args)};
