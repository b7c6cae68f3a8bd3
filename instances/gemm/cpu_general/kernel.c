#include "gemm/cpu/args.h"
#include "gemm/places.h"

#include "gemm/cpu/epilogue.h"

KILN_CPU_KERNEL(run, cpu_args) {
  KILN_FRAME(gemm_run_general)(args, team, NULL, finish);
}
