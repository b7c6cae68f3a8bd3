typedef kiln_params params;
#include "gemm/tiled/design.h"

#include "conv/gpu/planner.h"

const kiln_planner KILN_PLANNER = CONV_PLANNER;
