#include "conv/gpu/operand.h"
#include "gemm/matrix/loop.h"

#include "conv/gpu/kernels.h"
