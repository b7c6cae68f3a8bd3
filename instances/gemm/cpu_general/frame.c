/* The general instances' micro-kernels, and their scratch memory. */
#include "gemm/cpu/micro.h"

static void multiply_f32(const strip *of) {
  multiply_strip(of, (micro_shape){KILN_F32, GENERAL_ROWS, GENERAL_VECTORS});
}

static void multiply_f64(const strip *of) {
  multiply_strip(of, (micro_shape){KILN_F64, GENERAL_ROWS, GENERAL_VECTORS});
}

void KILN_FRAME(gemm_run_general)(const cpu_args *args, const kiln_team *team,
                                  const implicit_gemm *implicit, epilogue_loop *epilogue) {
  _Alignas(KILN_CACHE_LINE) char scratch[GENERAL_SCRATCH_BYTES];
  const micro_kernel micro = {args->acc_type == KILN_F32 ? multiply_f32 : multiply_f64,
                              GENERAL_ROWS, GENERAL_VECTORS};
  KILN_FRAME(gemm_run_packed)(args, team, scratch, micro, implicit, epilogue);
}
