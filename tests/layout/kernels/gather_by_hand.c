/* gather.c, indexed by hand. */
#define KILN_INSTANCE gather_by_hand
#define KILN_THREADS 256
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/device.h"

typedef float four __attribute__((vector_size(16), may_alias));

static inline int split(int *index, kiln_extent by) {
  const int rest = kiln_divide(*index, by), digit = *index - rest * (int)by.size;
  *index = rest;
  return digit;
}

static inline four tap(const gather_args *args, int m, int k) {
  int n = m, r = k;
  const int q = split(&n, args->w.extents[0]), p = split(&n, args->h.extents[0]);
  const int c = split(&r, args->extents[0]), s = split(&r, args->w.extents[1]);
  const int w = q * (int)args->w.steps[0] + s * (int)args->w.steps[1] - args->w.pad;
  const int h = p * (int)args->h.steps[0] + r * (int)args->h.steps[1] - args->h.pad;
  const int offset = c * (int)args->strides[0] + w * (int)args->strides[1] +
                     h * (int)args->strides[2] + n * (int)args->strides[3];
  const bool valid = m < args->m && k < args->k && (unsigned)w < (unsigned)args->extents[1].size &&
                     (unsigned)h < (unsigned)args->extents[2].size;
  return valid ? *(const four *)&args->x[offset] : (four){0};
}

KILN_KERNEL(run, gather_args) {
  KILN_NO_UNROLL
  for (int id = kiln_block(); id < args->tiles; id += kiln_blocks()) {
    KILN_NO_UNROLL
    for (int step = 0; step * GATHER_COLUMNS < args->k; step++) {
      const int m = id * GATHER_ROWS + kiln_thread() / 8,
                k = step * GATHER_COLUMNS + kiln_thread() % 8 * 4;
      const four taps[] = {tap(args, m, k), tap(args, m + 32, k)};
      KILN_FOR (i, 2)
        if (m + 32 * i < args->m && k < args->k)
          *(four *)&args->y[(m + 32 * i) * args->k + k] = taps[i];
    }
  }
}
