#include "gemm/ampere/epilogue.h"
#include "gemm/ampere/mainloop.h"
#include "gemm/gpu/matrices.h"
#include "gemm/gpu/realign.h"

KILN_KERNEL(run, realigned_args) {
  KILN_DYNAMIC_SHARED(shared);
  const gemm_args *gemm = &args->gemm;
  begin_launch();
  EACH_WORK_TILE (index, gemm) {
    const work_tile work = work_tile_at(gemm, index);
    const gemm_operand operands[] = {plain_operand(&gemm->data, &work.batch, A),
                                     plain_operand(&gemm->data, &work.batch, B)};
    accumulators acc = {};
    mainloop(gemm, &work, operands, false, shared, acc);
    store_tile(gemm, plain_result, &work, shared, acc);
  }
}

KILN_KERNEL(finish, realigned_args) {
  reduce_splits(&args->gemm, plain_result);
}

KILN_KERNEL(realign, realigned_args) {
  realign_both(&args->given, args->realign);
}
