#include "conv/cpu_depthwise/frame.h"
#include "gemm/cpu/epilogue.h"

KILN_CPU_KERNEL(run, depthwise_args) {
  KILN_FRAME(depthwise_forward)(args, team, epilogue_for(&args->conv.gemm));
}
