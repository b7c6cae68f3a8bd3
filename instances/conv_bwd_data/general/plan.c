#include "algorithms/conv_bwd_data_general.h"

#include "conv/gpu/plan_general.h"

const kiln_planner conv_bwd_data_general_planner = CONV_PLANNER;
