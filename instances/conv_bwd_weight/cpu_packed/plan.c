#include "algorithms/conv_bwd_weight_cpu_packed.h"

typedef conv_bwd_weight_cpu_packed_params params;
#include "conv/cpu/plan_packed.h"

const kiln_planner conv_bwd_weight_cpu_packed_planner = CONV_PLANNER;
