#include "algorithms/conv_fwd_tiled.h"

typedef conv_fwd_tiled_params params;
#include "gemm/tiled/design.h"

#include "conv/gpu/planner.h"

const kiln_planner conv_fwd_tiled_planner = CONV_PLANNER;
