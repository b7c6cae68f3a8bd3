#include "algorithms/conv_fwd_cpu_general.h"

#include "conv/cpu/plan_general.h"

const kiln_planner conv_fwd_cpu_general_planner = CONV_PLANNER;
