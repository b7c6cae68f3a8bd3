#include "gemm/cpu/epilogue.h"

KILN_CPU_KERNEL(run, cpu_args) {
  _Alignas(KILN_CACHE_LINE) char scratch[GENERAL_SCRATCH_BYTES];
  const micro_kernel micro = {args->sum_type == KILN_F32 ? KILN_FRAME(gemm_strip_f32)
                                                         : KILN_FRAME(gemm_strip_f64),
                              GENERAL_ROWS, GENERAL_VECTORS};
  KILN_FRAME(gemm_run_packed)(args, team, scratch, micro, finish);
}
