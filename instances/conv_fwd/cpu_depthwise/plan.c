#include "algorithms/conv_fwd_cpu_depthwise.h"

typedef conv_fwd_cpu_depthwise_params params;
#include "conv/depthwise/cpu_planner.h"

const kiln_planner conv_fwd_cpu_depthwise_planner = CONV_PLANNER;
