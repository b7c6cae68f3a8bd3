#include "conv/gpu/planner.h"
#include "gemm/ampere/design.h"

CONV_PLANNER(ampere_design);
