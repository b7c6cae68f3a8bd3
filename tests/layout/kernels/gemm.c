/* A tiled GEMM in which each thread owns a 4 x 4 part of the tile. */
#define KILN_INSTANCE gemm
#define KILN_THREADS 256
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/device.h"

enum { TILE = GEMM_TILE, DEPTH = GEMM_DEPTH };

/* One step along K of a or of b, seen as (M or N) x K, from global to shared memory. */
KILN_GLUE void stage(const float *from, int size, int k, int block, int step,
                     const kiln_tensor *to) {
  const kiln_tensor whole = KILN_TENSOR(from, KILN_GLOBAL, kiln_column_major(KILN_TUPLE(size, k)));
  const kiln_tensor tile = kiln_local_tile(whole, to->shape, KILN_TUPLE(block, step), KILN_PACKED);
  const kiln_vectors wide = {0, 4, true};
  kiln_block_copy(
      to, &tile,
      (kiln_block_plan){KILN_TUPLE(16, 16), KILN_TUPLE(4, 1), KILN_TUPLE(0, 1), wide, wide},
      kiln_thread());
}

KILN_GLUE kiln_tensor part_of(const kiln_tensor *staged, int owner) {
  return kiln_exact(kiln_local_partition(*staged, KILN_TUPLE(16, 1), owner, KILN_PACKED));
}

KILN_KERNEL(run, gemm_args) {
  KILN_SHARED(float, a_memory, TILE *DEPTH);
  KILN_SHARED(float, b_memory, TILE *DEPTH);
  const kiln_layout panel = kiln_column_major(KILN_TUPLE(TILE, DEPTH));
  const kiln_tensor a = KILN_TENSOR(a_memory, KILN_SHARED_MEMORY, panel),
                    b = KILN_TENSOR(b_memory, KILN_SHARED_MEMORY, panel);
  const kiln_tensor d =
      KILN_TENSOR(args->d, KILN_GLOBAL, kiln_column_major(KILN_TUPLE(args->m, args->n)));
  const kiln_tuple threads = KILN_TUPLE(16, 16), me = kiln_unpack(threads, kiln_thread());
  const kiln_tensor my_a = part_of(&a, me.at[0]), my_b = part_of(&b, me.at[1]);
  KILN_NO_UNROLL
  for (int id = kiln_block(); id < args->tiles; id += kiln_blocks()) {
    const int column = kiln_divide(id, args->down), row = id - column * (int)args->down.size;
    float sums[16] = {0};
    const kiln_tensor mine = KILN_TENSOR(sums, KILN_REGISTERS, kiln_column_major(KILN_TUPLE(4, 4)));
    KILN_NO_UNROLL
    for (int step = 0; step * DEPTH < args->k; step++) {
      stage(args->a, args->m, args->k, row, step, &a);
      stage(args->b, args->n, args->k, column, step, &b);
      kiln_sync();
      KILN_NO_UNROLL
      for (int k = 0; k < DEPTH; k++)
        KILN_FOR (j, 4)
          KILN_FOR (i, 4)
            KILN_AT(float, mine, i, j) += KILN_AT(float, my_a, i, k) * KILN_AT(float, my_b, j, k);
      kiln_sync();
    }
    const kiln_tensor tile =
        kiln_local_tile(d, KILN_TUPLE(TILE, TILE), KILN_TUPLE(row, column), KILN_PACKED);
    const kiln_tensor my_d =
        kiln_exact(kiln_local_partition(tile, threads, kiln_thread(), KILN_PACKED));
    kiln_copy_vectors(&my_d, &mine, (kiln_vectors){0, 4, true});
  }
}
