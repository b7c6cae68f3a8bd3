/* GEMM's kernel for AMD's matrix cores, whose threads gather the windows. */
#include "conv/gpu/matrices.h"
#include "conv/gpu/other_kernels.h"

/* A group's terms are channels of one tap, or else positions, which each take divisions to find. */
#define MOST_GROUP_LOADS (OVER_POSITIONS ? 4 : VECTOR)

#include "gemm/amd/epilogue.h"
#include "gemm/amd/mainloop.h"

KILN_KERNEL(run, conv_args) {
  KILN_DYNAMIC_SHARED(shared);
  const gemm_args *gemm = &args->gemm;
  EACH_WORK_TILE (index, gemm) {
    const work_tile work = work_tile_at(gemm, index);
    const conv_product product = product_at(&gemm->data, &work.batch);
    const gemm_operand operands[] = {conv_operand(&product, A), conv_operand(&product, B)};
    wave_state wave = {};
    mainloop(gemm, &work, operands, OVER_POSITIONS ? NO_TERMS : EACH_GROUP, shared, &wave);
    store_tile(gemm, conv_result, &work, shared, wave.acc);
  }
}
