#include "gemm/general/geometry.h"

#include "conv/gpu/args.h"
#include "conv/places.h"
#include "gemm/general/loop.h"

KILN_KERNEL(run, conv_args) {
  run_jobs(&args->gemm, &args->geometry);
}
