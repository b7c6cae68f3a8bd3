/* GEMM's general kernel, which reads through the windows. */
#include "conv/gpu/args.h"
#include "conv/places.h"
#include "gemm/general/mainloop.h"

static inline kiln_place locate(const void *product, int role, kiln_index row, kiln_index column) {
  return place_in(product, role, row, column);
}

KILN_KERNEL(run, conv_args) {
  const gemm_args *gemm = &args->gemm;
  EACH_WORK_TILE (index, gemm) {
    const work_tile work = work_tile_at(gemm, index);
    const places product = places_of(&gemm->data, &args->geometry, &work.batch);
    double acc[ACCUMULATORS] = {0};
    mainloop(gemm, locate, &product, &work, acc);
    store_tile(&gemm->data, locate, &product, &work, acc);
  }
}
