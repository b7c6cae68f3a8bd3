#include "gemm/general/geometry.h"

#include "gemm/places.h"

#include "gemm/general/loop.h"

KILN_KERNEL(run, gemm_args) {
  run_jobs(args, NULL);
}
