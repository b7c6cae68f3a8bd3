#include "conv/cpu/places.h"
#include "gemm/cpu/epilogue.h"
#include "gemm/cpu/micro.h"

KILN_CPU_KERNEL(run, conv_args) {
  KILN_FRAME(gemm_run_packed)(&args->gemm, team, scratch_of(&args->gemm, team),
                              (micro_kernel){multiply_strip, MICRO_ROWS, MICRO_VECTORS},
                              CONV_GATHER, finish);
}
