/* A transpose through a swizzled tile. The first copy transposes in registers, and each leaves
 * some of the block's threads idle. */
#define KILN_INSTANCE tiles
#define KILN_THREADS LIBRARY_THREADS
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/device.h"
#include "kiln/kernel/swizzle.h"

KILN_KERNEL(run, library_args) {
  KILN_SHARED(uint16_t, storage, TILE_ROWS *TILE_COLUMNS);
  kiln_shared_tile layout = {{TILE_ROWS, TILE_COLUMNS}, 0, kiln_swizzle_for(TILE_ROWS, 2)};
  layout.swizzle.rows_per_skew = 8;
  const kiln_tensor staged = kiln_shared_tensor(storage, 2, &layout);
  const kiln_tuple shape = KILN_TUPLE(args->rows, args->columns), first = KILN_TUPLE(0, 0);
  const kiln_layout row_major = kiln_layout_of(shape, KILN_TUPLE(args->columns, 1));
  const kiln_tensor from = kiln_local_tile(kiln_tensor_of(args->in, 2, KILN_GLOBAL, row_major),
                                           staged.shape, first, KILN_PACKED);
  const kiln_tensor to =
      kiln_local_tile(kiln_tensor_of(args->out, 2, KILN_GLOBAL, kiln_column_major(shape)),
                      staged.shape, first, KILN_PACKED);
  const kiln_block_plan reading = {.threads = KILN_TUPLE(8, 4),
                                   .slice = KILN_TUPLE(4, 8),
                                   .order = KILN_TUPLE(1, 0),
                                   .from = {.axis = 1, .width = 8},
                                   .to = {.axis = 0, .width = 4, .whole = true}};
  const kiln_block_plan writing = {.threads = KILN_TUPLE(8, 16),
                                   .slice = KILN_TUPLE(8, 1),
                                   .order = KILN_TUPLE(0, 1),
                                   .from = {.axis = 0, .width = 8, .whole = true},
                                   .to = {.axis = 0, .width = 2}};
  kiln_block_copy(&staged, &from, reading, kiln_thread());
  kiln_sync();
  kiln_block_copy(&to, &staged, writing, kiln_thread());
}
