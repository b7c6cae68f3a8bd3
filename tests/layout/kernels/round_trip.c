/* A nested tensor goes from global memory to shared memory to registers, and back. */
#define KILN_INSTANCE round_trip
#define KILN_THREADS 256
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/device.h"

KILN_KERNEL(run, round_trip_args) {
  KILN_SHARED(int32_t, staged, 256);
  const kiln_layout layout = kiln_layout_of(KILN_NEST(KILN_TUPLE(2, 2), kiln_int(256)),
                                            KILN_NEST(KILN_TUPLE(1, 2), kiln_int(4)));
  const kiln_tuple tile = KILN_NEST(KILN_TUPLE(2, 2), kiln_int(64)),
                   threads = KILN_NEST(KILN_TUPLE(1, 1), kiln_int(32));
  const kiln_tensor x = KILN_TENSOR(args->x, KILN_GLOBAL, layout),
                    y = KILN_TENSOR(args->y, KILN_GLOBAL, layout);
  const kiln_tensor middle = KILN_TENSOR(staged, KILN_SHARED_MEMORY, kiln_column_major(tile));
  /* The rest of the block only keeps the barriers. */
  const bool working = kiln_thread() < kiln_size(threads);
  const kiln_index thread = kiln_thread() % kiln_size(threads);
  for (int id = kiln_block(); id < 4; id += kiln_blocks()) {
    const kiln_tuple block = kiln_unpack(kiln_tile_counts(layout.shape, tile), id);
    const kiln_tensor from = kiln_local_partition(kiln_local_tile(x, tile, block, KILN_RAKED),
                                                  threads, thread, KILN_RAKED);
    const kiln_tensor put = kiln_local_partition(middle, threads, thread, KILN_RAKED);
    if (working)
      kiln_copy_vectors(&put, &from, (kiln_vectors){.axis = 0, .width = 2});
    kiln_sync();
    /* Packed this time, so that each thread takes what others put. */
    const kiln_tensor got = kiln_local_partition(middle, threads, thread, KILN_PACKED);
    const kiln_tensor to = kiln_local_partition(kiln_local_tile(y, tile, block, KILN_RAKED),
                                                threads, thread, KILN_PACKED);
    int32_t values[8];
    const kiln_tensor held = KILN_TENSOR(values, KILN_REGISTERS, kiln_column_major(got.shape));
    kiln_copy(&held, &got);
    if (working)
      kiln_copy(&to, &held);
    kiln_sync();
  }
}
