/* transpose.c, indexed by hand. */
#define KILN_INSTANCE transpose_by_hand
#define KILN_THREADS 256
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/device.h"

enum { TILE = TRANSPOSE_TILE, PITCH = TILE + 4 };
typedef float four __attribute__((vector_size(16), may_alias));

KILN_KERNEL(run, transpose_args) {
  KILN_SHARED(float, staged, TILE *PITCH);
  const int low = kiln_thread() % 16, high = kiln_thread() / 16;
  KILN_NO_UNROLL
  for (int id = kiln_block(); id < args->tiles; id += kiln_blocks()) {
    const int down = kiln_divide(id, args->across);
    const int row = down * TILE, column = (id - down * (int)args->across.size) * TILE;
    four square[4];
    KILN_FOR (i, 4) {
      const int r = row + high * 4 + i, c = column + low * 4;
      square[i] = r < args->rows && c < args->columns
                      ? *(const four *)&args->x[r * args->columns + c]
                      : (four){0};
    }
    KILN_FOR (i, 4)
      *(four *)&staged[(low * 4 + i) * PITCH + high * 4] =
          (four){square[0][i], square[1][i], square[2][i], square[3][i]};
    kiln_sync();
    KILN_FOR (i, 4)
      square[i] = *(const four *)&staged[(high + 16 * i) * PITCH + low * 4];
    KILN_FOR (i, 4) {
      const int r = row + low * 4, c = column + high + 16 * i;
      if (r < args->rows && c < args->columns)
        *(four *)&args->y[c * args->rows + r] = square[i];
    }
    kiln_sync();
  }
}
