/* GEMM's matrix-core kernel, whose threads gather the windows. */
#include "conv/gpu/matrices.h"
#include "conv/gpu/other_kernels.h"
#include "gemm/matrix/epilogue.h"

/* An instance that reads along the positions is for channels first, so it writes along them too. */
enum { STORE_AXIS = A_VECTOR_DIM_IS_M != (int)OVER_POSITIONS ? AXIS_M : AXIS_N };

KILN_KERNEL(run, conv_args) {
  KILN_DYNAMIC_SHARED(shared);
  const gemm_args *gemm = &args->gemm;
  begin_launch();
  EACH_WORK_TILE (index, gemm) {
    const work_tile work = work_tile_at(gemm, index);
    const conv_product product = product_at(&gemm->data, &work.batch);
    const gemm_operand operands[] = {conv_operand(&product, A), conv_operand(&product, B)};
    accumulators acc = {};
    mainloop(gemm, &work, operands, shared, acc);
    store_tile(gemm, conv_result, &work, STORE_AXIS, shared, acc);
    kiln_sync();
  }
}
