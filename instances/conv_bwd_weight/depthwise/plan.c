#include "algorithms/conv_bwd_weight_depthwise.h"

typedef conv_bwd_weight_depthwise_params params;
#include "conv/depthwise/planner.h"

const kiln_planner conv_bwd_weight_depthwise_planner = CONV_PLANNER;
