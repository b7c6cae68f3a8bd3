#include "conv/cpu/frame.h"
#include "gemm/cpu/epilogue.h"

KILN_CPU_KERNEL(run, cpu_args) {
  KILN_FRAME(gemm_run_general)(args, team, &KILN_FRAME(conv_as_gemm), epilogue_for(args));
}
