#include "algorithms/conv_fwd_general.h"

#include "conv/gpu/plan_general.h"

const kiln_planner conv_fwd_general_planner = CONV_PLANNER;
