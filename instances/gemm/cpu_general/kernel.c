#include "gemm/cpu/epilogue.h"

static void run_product(const void *args, const kiln_team *team) {
  KILN_FRAME(gemm_run_general)(args, team, NULL, epilogue_for(args));
}

KILN_CPU_KERNEL(run, cpu_args) {
  KILN_FRAME(gemm_run_groups)(args, team, run_product);
}
