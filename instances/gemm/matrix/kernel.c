#include "gemm/gpu/matrices.h"
#include "gemm/matrix/epilogue.h"

KILN_KERNEL(run, gemm_args) {
  KILN_DYNAMIC_SHARED(shared);
  begin_launch();
  EACH_WORK_TILE (index, args) {
    const work_tile work = work_tile_at(args, index);
    const gemm_operand operands[] = {plain_operand(&args->data, &work.batch, A),
                                     plain_operand(&args->data, &work.batch, B)};
    accumulators acc = {};
    mainloop(args, &work, operands, shared, acc);
    store_tile(args, plain_result, &work, AXIS_N, shared, acc);
    kiln_sync();
  }
}

KILN_KERNEL(finish, gemm_args) {
  reduce_splits(args, plain_result);
}
