#include "algorithms/conv_bwd_weight_cpu_depthwise.h"

typedef conv_bwd_weight_cpu_depthwise_params params;
#include "conv/depthwise/cpu_planner.h"

const kiln_planner conv_bwd_weight_cpu_depthwise_planner = CONV_PLANNER;
