#include "gemm/general/mainloop.h"

typedef struct product {
  const gemm_data *data;
  gemm_batch batch;
} product;

static inline kiln_place locate(const void *untyped, int role, kiln_index row, kiln_index column) {
  const struct product *of = untyped;
  return (kiln_place){offset_at(&of->data->tensor[role], &of->batch, row, column), true};
}

KILN_KERNEL(run, gemm_args) {
  EACH_WORK_TILE (index, args) {
    const work_tile work = work_tile_at(args, index);
    const product in = {&args->data, work.batch};
    double acc[ACCUMULATORS] = {0};
    mainloop(args, locate, &in, &work, acc);
    store_tile(&args->data, locate, &in, &work, acc);
  }
}
