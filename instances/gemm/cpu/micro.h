/* The micro-kernel: outer products into a tile of accumulators in vector registers. */
#ifndef KILN_GEMM_CPU_MICRO_H
#define KILN_GEMM_CPU_MICRO_H

#include "gemm/cpu/frame.h"

/* Every field must be a constant, or the tile will not stay in registers. */
typedef struct micro_shape {
  kiln_type type;
  int rows, vectors;
} micro_shape;

enum { MOST_REGISTERS = 32 };

typedef struct micro_tile {
  kiln_simd at[MOST_REGISTERS];
} micro_tile;

#define EACH_ACCUMULATOR(i, v, shape)                                                              \
  KILN_FOR (i, (shape).rows)                                                                       \
    KILN_FOR (v, (shape).vectors)

KILN_GLUE kiln_simd *accumulator(micro_tile *tile, micro_shape shape, int row, int vector) {
  return &tile->at[row * shape.vectors + vector];
}

/* Adds element `k` of each row of a, times a row of b. */
KILN_GLUE void add_outer_product(micro_tile *tile, micro_shape shape, const void *const *a,
                                 int64_t k, const kiln_simd *b) {
  EACH_ACCUMULATOR (i, v, shape) {
    kiln_simd *acc = accumulator(tile, shape, i, v);
    *acc = kiln_simd_fma(shape.type, kiln_simd_broadcast(shape.type, a[i], k), b[v], *acc);
  }
}

/* The panel is `b_pitch` vectors wide. The accumulators in memory have room for whole tiles. */
KILN_GLUE void multiply_panel(const strip *of, micro_shape shape, const void *const *a,
                              const kiln_simd *b, int b_pitch, kiln_simd *to) {
  const int64_t pitch = kiln_div(of->acc_pitch, kiln_simd_lanes(shape.type));
  micro_tile tile;
  EACH_ACCUMULATOR (i, v, shape) {
    *accumulator(&tile, shape, i, v) = (kiln_simd){0};
    if (v * KILN_VECTOR_BYTES % KILN_CACHE_LINE == 0)
      __builtin_prefetch(to + i * pitch + v, 1);
  }
  for (int64_t start = 0; start < of->depth; start += PREFETCH_STEPS) {
    const int64_t end = kiln_min(start + PREFETCH_STEPS, of->depth);
    prefetch_some(of->next);
    int64_t k = start;
    KILN_NO_UNROLL
    for (; k + 4 <= end; k += 4)
      KILN_FOR (u, 4)
        add_outer_product(&tile, shape, a, k + u, b + (k + u) * b_pitch);
    KILN_NO_UNROLL
    for (; k < end; k++)
      add_outer_product(&tile, shape, a, k, b + k * b_pitch);
  }
  if (of->accumulates) {
    EACH_ACCUMULATOR (i, v, shape) {
      kiln_simd *acc = accumulator(&tile, shape, i, v);
      *acc = kiln_simd_add(shape.type, *acc, to[i * pitch + v]);
    }
  }
  EACH_ACCUMULATOR (i, v, shape)
    to[i * pitch + v] = *accumulator(&tile, shape, i, v);
}

/* Edges get smaller tiles: any number of vectors, and rows in thirds. */
KILN_GLUE void multiply_strip(const strip *of, micro_shape whole) {
  const int lanes = kiln_simd_lanes(whole.type), size = KILN_VECTOR_BYTES / lanes;
  const int third = (whole.rows + 2) / 3, width = whole.vectors * lanes;
  const void *a[MOST_REGISTERS];
  KILN_FOR (i, whole.rows)
    a[i] = of->a + kiln_min(i, of->rows - 1) * of->a_pitch * size;
  const int64_t thirds = kiln_ceil_div(of->rows, third);
  for (int64_t panel = 0; panel * width < of->columns; panel++) {
    const int64_t vectors = kiln_ceil_div(kiln_min(width, of->columns - panel * width), lanes);
    KILN_FOR (t, (whole.rows + third - 1) / third)
      KILN_FOR (v, whole.vectors)
        if (thirds == t + 1 && vectors == v + 1)
          multiply_panel(
              of, (micro_shape){whole.type, (int)kiln_min((t + 1) * third, whole.rows), v + 1}, a,
              (const kiln_simd *)(of->b + panel * of->panel_pitch * size), whole.vectors,
              (kiln_simd *)of->acc + panel * whole.vectors);
  }
}

#endif
