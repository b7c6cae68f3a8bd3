#include "gemm/amd/design.h"
#include "gemm/gpu/realigning_planner.h"

REALIGNING_PLANNER(amd_design);
