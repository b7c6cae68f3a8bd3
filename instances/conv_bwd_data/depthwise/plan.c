#include "algorithms/conv_bwd_data_depthwise.h"

typedef conv_bwd_data_depthwise_params params;
#include "conv/depthwise/planner.h"

const kiln_planner conv_bwd_data_depthwise_planner = CONV_PLANNER;
