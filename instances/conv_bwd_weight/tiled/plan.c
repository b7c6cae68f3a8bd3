#include "algorithms/conv_bwd_weight_tiled.h"

typedef conv_bwd_weight_tiled_params params;
#include "gemm/tiled/design.h"

#include "conv/gpu/planner.h"

const kiln_planner conv_bwd_weight_tiled_planner = CONV_PLANNER;
