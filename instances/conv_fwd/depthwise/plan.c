#include "algorithms/conv_fwd_depthwise.h"

typedef conv_fwd_depthwise_params params;
#include "conv/depthwise/planner.h"

const kiln_planner conv_fwd_depthwise_planner = CONV_PLANNER;
