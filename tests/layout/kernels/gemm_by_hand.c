/* gemm.c, indexed by hand. */
#define KILN_INSTANCE gemm_by_hand
#define KILN_THREADS 256
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/device.h"

enum { TILE = GEMM_TILE, DEPTH = GEMM_DEPTH };
typedef float four __attribute__((vector_size(16), may_alias));

static inline void stage(const float *from, int size, int k, int block, int step, float *to) {
  const int low = kiln_thread() % 16, high = kiln_thread() / 16;
  const int i = block * TILE + low * 4, j = step * DEPTH + high;
  *(four *)&to[high * TILE + low * 4] =
      i < size && j < k ? *(const four *)&from[j * size + i] : (four){0};
}

KILN_KERNEL(run, gemm_args) {
  KILN_SHARED(float, a, TILE *DEPTH);
  KILN_SHARED(float, b, TILE *DEPTH);
  const int low = kiln_thread() % 16, high = kiln_thread() / 16;
  KILN_NO_UNROLL
  for (int id = kiln_block(); id < args->tiles; id += kiln_blocks()) {
    const int column = kiln_divide(id, args->down), row = id - column * (int)args->down.size;
    float sums[4][4] = {0};
    KILN_NO_UNROLL
    for (int step = 0; step * DEPTH < args->k; step++) {
      stage(args->a, args->m, args->k, row, step, a);
      stage(args->b, args->n, args->k, column, step, b);
      kiln_sync();
      KILN_NO_UNROLL
      for (int k = 0; k < DEPTH; k++)
        KILN_FOR (j, 4)
          KILN_FOR (i, 4)
            sums[j][i] += a[k * TILE + low * 4 + i] * b[k * TILE + high * 4 + j];
      kiln_sync();
    }
    KILN_FOR (j, 4) {
      const int m = row * TILE + low * 4, n = column * TILE + high * 4 + j;
      if (m < args->m && n < args->n)
        *(four *)&args->d[n * args->m + m] = (four){sums[j][0], sums[j][1], sums[j][2], sums[j][3]};
    }
  }
}
