#include "algorithms/conv_fwd_hopper.h"

typedef conv_fwd_hopper_params params;
#include "conv/hopper/planner.h"

const kiln_planner conv_fwd_hopper_planner = CONV_PLANNER;
