#include "algorithms/conv_fwd_cpu_packed.h"

typedef conv_fwd_cpu_packed_params params;
#include "conv/cpu/plan_packed.h"

const kiln_planner conv_fwd_cpu_packed_planner = CONV_PLANNER;
