#include "algorithms/conv_bwd_data_matrix.h"

typedef conv_bwd_data_matrix_params params;
#include "gemm/matrix/design.h"

#include "conv/gpu/planner.h"

const kiln_planner conv_bwd_data_matrix_planner = CONV_PLANNER;
