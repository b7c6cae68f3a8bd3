#include "gemm/matrix/loop.h"

KILN_KERNEL(run, gemm_args) {
  run_jobs(args);
}

KILN_KERNEL(finish, gemm_args) {
  finish_splits(args);
}
