/* The loops of the general instances. */
#include "gemm/cpu/frame.h"

void KILN_FRAME(gemm_run_general)(const cpu_args *args, const kiln_team *team, gatherer *gather,
                                  finisher *finish) {
  _Alignas(KILN_CACHE_LINE) char scratch[GENERAL_SCRATCH_BYTES];
  const micro_kernel micro = {args->sum_type == KILN_F32 ? KILN_FRAME(gemm_strip_f32)
                                                         : KILN_FRAME(gemm_strip_f64),
                              GENERAL_ROWS, GENERAL_VECTORS};
  KILN_FRAME(gemm_run_packed)(args, team, scratch, micro, gather, finish);
}
