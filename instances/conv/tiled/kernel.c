#include "conv/gpu/operand.h"
#include "gemm/tiled/loop.h"

#include "conv/gpu/kernels.h"
