#include "algorithms/batchnorm_infer_cpu_general.h"

typedef batchnorm_infer_cpu_general_params params;
#include "batchnorm/cpu/planning.h"

const kiln_planner batchnorm_infer_cpu_general_planner = {.supports = supports,
                                                          .cost = cost,
                                                          .workspace = workspace,
                                                          .schedule = schedule,
                                                          .bind = bind_data,
                                                          .args_bytes = sizeof(batchnorm_args)};
