#include "algorithms/conv_bwd_weight_general.h"

#include "conv/gpu/plan_general.h"

const kiln_planner conv_bwd_weight_general_planner = CONV_PLANNER;
