#include "gemm/hopper/kernel.h"
#include "gemm/gpu/realign.h"

static inline k_range plain_k_range(const hopper_args *args, const work_tile *work,
                                    kiln_index part) {
  (void)work;
  return k_range_of(&args->gemm, part);
}

static inline void plain_store(const hopper_args *args, const work_tile *work, int row, int column,
                               const acc_t acc[D_VECTOR]) {
  store_vector(&args->gemm, plain_result, work, row, column, acc);
}

static const hopper_op plain_gemm = {
    .k_range = plain_k_range, .box = plain_box, .store = plain_store};

KILN_KERNEL(run, plain_args) {
  run_hopper(&args->hopper, &plain_gemm);
}

KILN_KERNEL(finish, plain_args) {
  finish_hopper(&args->hopper, &plain_gemm);
}

KILN_KERNEL(realign, plain_args) {
  realign_both(&args->hopper.gemm.data, args->realign);
}
