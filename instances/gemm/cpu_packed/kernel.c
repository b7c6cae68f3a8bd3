#include "gemm/cpu/epilogue.h"
#include "gemm/cpu/micro.h"

static void multiply(const strip *of) {
  multiply_strip(of, (micro_shape){SUM_TYPE, MICRO_ROWS, MICRO_VECTORS});
}

static void run_product(const void *args, const kiln_team *team) {
  KILN_FRAME(gemm_run_packed)(args, team, scratch_of(args, team),
                              (micro_kernel){multiply, MICRO_ROWS, MICRO_VECTORS}, NULL,
                              epilogue_for(args));
}

KILN_CPU_KERNEL(run, cpu_args) {
  KILN_FRAME(gemm_run_groups)(args, team, run_product);
}
