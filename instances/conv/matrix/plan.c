#include "conv/gpu/planner.h"
#include "gemm/matrix/design.h"

CONV_PLANNER(matrix_design);
