#include "algorithms/conv_bwd_data_hopper.h"

typedef conv_bwd_data_hopper_params params;
#include "conv/hopper/planner.h"

const kiln_planner conv_bwd_data_hopper_planner = CONV_PLANNER;
