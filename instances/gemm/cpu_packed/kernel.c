#include "gemm/cpu/args.h"
#include "gemm/places.h"

#include "gemm/cpu/epilogue.h"
#include "gemm/cpu/micro.h"

KILN_CPU_KERNEL(run, cpu_args) {
  KILN_FRAME(gemm_run_packed)(args, team, scratch_of(args, team),
                              (micro_kernel){multiply_strip, MICRO_ROWS, MICRO_VECTORS}, NULL,
                              finish);
}
