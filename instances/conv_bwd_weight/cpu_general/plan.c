#include "algorithms/conv_bwd_weight_cpu_general.h"

#include "conv/cpu/plan_general.h"

const kiln_planner conv_bwd_weight_cpu_general_planner = CONV_PLANNER;
