/* A transpose through shared memory. Each thread transposes 4 x 4 elements in registers. */
#define KILN_INSTANCE transpose
#define KILN_THREADS 256
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/device.h"

enum { TILE = TRANSPOSE_TILE, PITCH = TILE + 4 };

KILN_KERNEL(run, transpose_args) {
  KILN_SHARED(float, staged, TILE *PITCH);
  const kiln_tuple shape = KILN_TUPLE(args->rows, args->columns), tile = KILN_TUPLE(TILE, TILE);
  const kiln_tensor x =
      KILN_TENSOR(args->x, KILN_GLOBAL, kiln_layout_of(shape, KILN_TUPLE(args->columns, 1)));
  const kiln_tensor y = KILN_TENSOR(args->y, KILN_GLOBAL, kiln_column_major(shape));
  const kiln_tensor middle =
      KILN_TENSOR(staged, KILN_SHARED_MEMORY, kiln_layout_of(tile, KILN_TUPLE(1, PITCH)));
  const kiln_vectors along_x = {1, 4, true}, along_y = {0, 4, true};
  const kiln_block_plan staging = {KILN_TUPLE(16, 16), KILN_TUPLE(4, 4), KILN_TUPLE(1, 0), along_x,
                                   along_y};
  const kiln_block_plan writing = {KILN_TUPLE(16, 16), KILN_TUPLE(4, 1), KILN_TUPLE(0, 1), along_y,
                                   along_y};
  KILN_NO_UNROLL
  for (int id = kiln_block(); id < args->tiles; id += kiln_blocks()) {
    const int row = kiln_divide(id, args->across);
    const kiln_tuple block = KILN_TUPLE(row, id - row * (int)args->across.size);
    const kiln_tensor from = kiln_local_tile(x, tile, block, KILN_PACKED),
                      to = kiln_local_tile(y, tile, block, KILN_PACKED);
    kiln_block_copy(&middle, &from, staging, kiln_thread());
    kiln_sync();
    kiln_block_copy(&to, &middle, writing, kiln_thread());
    kiln_sync();
  }
}
