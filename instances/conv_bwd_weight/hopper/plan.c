#include "algorithms/conv_bwd_weight_hopper.h"

typedef conv_bwd_weight_hopper_params params;
#include "conv/hopper/planner.h"

const kiln_planner conv_bwd_weight_hopper_planner = CONV_PLANNER;
