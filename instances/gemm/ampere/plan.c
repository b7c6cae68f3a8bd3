#include "gemm/ampere/design.h"
#include "gemm/gpu/realigning_planner.h"

REALIGNING_PLANNER(ampere_design);
