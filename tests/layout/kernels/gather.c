/* A convolution's gather, copied out tile by tile. */
#define KILN_INSTANCE gather
#define KILN_THREADS 256
#define KILN_INDEX_BITS 32
#include "kiln/device.h"
#include "taps.h"

KILN_KERNEL(run, gather_args) {
  const kiln_view view = taps_of(args);
  const kiln_tensor x = kiln_tensor_through(args->x, sizeof(float), KILN_GLOBAL, &view);
  const kiln_tensor y =
      KILN_TENSOR(args->y, KILN_GLOBAL, kiln_layout_of(x.shape, KILN_TUPLE(args->k, 1)));

  const kiln_tuple tile = KILN_TUPLE(GATHER_ROWS, GATHER_COLUMNS);
  const kiln_vectors wide = {1, 4, true};
  const kiln_block_plan plan = {KILN_TUPLE(32, 8), KILN_TUPLE(1, 4), KILN_TUPLE(1, 0), wide, wide};
  KILN_NO_UNROLL
  for (int id = kiln_block(); id < args->tiles; id += kiln_blocks()) {
    KILN_NO_UNROLL
    for (int step = 0; step * GATHER_COLUMNS < args->k; step++) {
      const kiln_tensor from = kiln_local_tile(x, tile, KILN_TUPLE(id, step), KILN_PACKED),
                        to = kiln_local_tile(y, tile, KILN_TUPLE(id, step), KILN_PACKED);
      kiln_block_copy(&to, &from, plan, kiln_thread());
    }
  }
}
