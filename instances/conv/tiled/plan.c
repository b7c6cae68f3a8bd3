#include "conv/gpu/planner.h"
#include "gemm/tiled/design.h"

CONV_PLANNER(tiled_design);
