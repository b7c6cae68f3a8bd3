#include "conv/cpu/places.h"
#include "gemm/cpu/epilogue.h"

KILN_CPU_KERNEL(run, conv_args) {
  KILN_FRAME(gemm_run_general)(&args->gemm, team, CONV_GATHER, finish);
}
