#include "algorithms/gemm_cpu_general.h"
#include "gemm/cpu_general/design.h"

const kiln_planner gemm_cpu_general_planner = {.supports = kiln_supports_everything,
                                               .cost = cost,
                                               .schedule = schedule,
                                               .bind = bind,
                                               .args_bytes = sizeof(cpu_args)};
