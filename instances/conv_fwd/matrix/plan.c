#include "algorithms/conv_fwd_matrix.h"

typedef conv_fwd_matrix_params params;
#include "gemm/matrix/design.h"

#include "conv/gpu/planner.h"

const kiln_planner conv_fwd_matrix_planner = CONV_PLANNER;
