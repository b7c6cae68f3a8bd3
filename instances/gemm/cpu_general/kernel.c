#include "gemm/cpu/epilogue.h"

KILN_CPU_KERNEL(run, cpu_args) {
  KILN_FRAME(gemm_run_general)(args, team, NULL, epilogue_for(args));
}
