/* A tile of sums in vector registers. The including file defines sum_t, and the most rows and
 * vectors as MICRO_ROWS and MICRO_VECTORS. */
#ifndef KILN_GEMM_CPU_MICRO_H
#define KILN_GEMM_CPU_MICRO_H

#include "gemm/cpu/frame.h"

typedef sum_t vector __attribute__((vector_size(KILN_VECTOR_BYTES), may_alias));

enum { LANES = KILN_VECTOR_BYTES / sizeof(sum_t), PANEL = MICRO_VECTORS * LANES };

typedef struct tile {
  vector at[MICRO_ROWS][MICRO_VECTORS];
} tile;

/* Only the first `rows` and `vectors` of a tile count, and both are constants where it is used. */
#define EACH_IN_TILE(i, v, rows, vectors)                                                          \
  KILN_FOR (i, MICRO_ROWS)                                                                         \
    KILN_FOR (v, MICRO_VECTORS)                                                                    \
      if ((i) < (rows) && (v) < (vectors))

KILN_GLUE void add_outer_product(tile *sums, int rows, int vectors, const sum_t *const *a,
                                 int64_t k, const vector *b) {
  EACH_IN_TILE (i, v, rows, vectors)
    sums->at[i][v] += a[i][k] * b[v];
}

/* The sums have room for whole tiles. */
KILN_GLUE void multiply_panel(const strip *of, int rows, int vectors, const sum_t *const *a,
                              const vector *b, sum_t *to) {
  tile sums = {0};
  for (int i = 0; i < rows; i++)
    for (int v = 0; v < vectors; v += KILN_CACHE_LINE / KILN_VECTOR_BYTES)
      __builtin_prefetch(to + i * of->sums_pitch + v * LANES, 1);
  for (int64_t start = 0; start < of->depth; start += TURN) {
    const int64_t end = kiln_min(start + TURN, of->depth);
    look_ahead(of->next);
    int64_t k = start;
    KILN_NO_UNROLL
    for (; k + 4 <= end; k += 4)
      KILN_FOR (u, 4)
        add_outer_product(&sums, rows, vectors, a, k + u, b + (k + u) * MICRO_VECTORS);
    KILN_NO_UNROLL
    for (; k < end; k++)
      add_outer_product(&sums, rows, vectors, a, k, b + k * MICRO_VECTORS);
  }
  const int64_t pitch = of->sums_pitch / LANES;
  if (of->adds)
    EACH_IN_TILE (i, v, rows, vectors)
      sums.at[i][v] += ((vector *)to)[i * pitch + v];
  EACH_IN_TILE (i, v, rows, vectors)
    ((vector *)to)[i * pitch + v] = sums.at[i][v];
}

/* Edges get tiles of their own: any number of vectors, and rows in thirds. */
static inline void multiply_strip(const strip *of) {
  enum { THIRD = (MICRO_ROWS + 2) / 3 };
  const sum_t *a[MICRO_ROWS];
  KILN_FOR (i, MICRO_ROWS)
    a[i] = (const sum_t *)of->a + kiln_min(i, of->rows - 1) * of->a_pitch;
  const int64_t thirds = kiln_ceil_div(of->rows, THIRD);
  for (int64_t panel = 0; panel * PANEL < of->columns; panel++) {
    const int64_t vectors = kiln_ceil_div(kiln_min(PANEL, of->columns - panel * PANEL), LANES);
    KILN_FOR (t, (MICRO_ROWS + THIRD - 1) / THIRD)
      KILN_FOR (v, MICRO_VECTORS)
        if (thirds == t + 1 && vectors == v + 1)
          multiply_panel(of, (int)kiln_min((t + 1) * THIRD, MICRO_ROWS), v + 1, a,
                         (const vector *)((const sum_t *)of->b + panel * of->panel_pitch),
                         (sum_t *)of->sums + panel * PANEL);
  }
}

#endif
