/* The blocked kernels' one product, and the copies that feed it.
 *
 * Vectors run along a tile's rows. So the softmax of many rows needs no sum across lanes, and keys
 * and values are never transposed. */
#ifndef KILN_ATTENTION_CPU_PRODUCTS_H
#define KILN_ATTENTION_CPU_PRODUCTS_H

#include "attention/cpu/work.h"

/* The accumulators in registers. A *panel* is as many columns as they cover. */
enum {
  MICRO_LINES = 6,
  MICRO_VECTORS = MICRO_VECTORS_FOR(KILN_VECTOR_BYTES),
  PANEL = MICRO_VECTORS * LANES
};

/* c = factor a b, or with `adds` c += a b. `columns` is a multiple of LANES. */
typedef struct product {
  matrix a, b, c;
  bool transposes_a, adds;
  int lines, columns, depth;
  compute_t factor;
} product;

KILN_GLUE void multiply_tile(const product *of, const compute_t *a, int64_t line_stride,
                             int64_t step, const compute_t *b, compute_t *c, int lines,
                             int vectors) {
  lanes acc[MICRO_LINES][MICRO_VECTORS] = {};
  const int64_t b_pitch = of->b.pitch, c_pitch = of->c.pitch;
  KILN_PRAGMA(clang loop unroll_count(2))
  for (int k = of->depth; k > 0; k--, a += step, b += b_pitch)
    KILN_FOR (i, lines)
      KILN_FOR (v, vectors)
        acc[i][v] += a[i * line_stride] * ((const lanes *)b)[v];
  const compute_t factor = of->factor;
  if (of->adds)
    KILN_FOR (i, lines)
      KILN_FOR (v, vectors)
        ((lanes *)(c + i * c_pitch))[v] += acc[i][v];
  else
    KILN_FOR (i, lines)
      KILN_FOR (v, vectors)
        ((lanes *)(c + i * c_pitch))[v] = acc[i][v] * factor;
}

__attribute__((noinline)) static void multiply(const product *of) {
  const int64_t line_stride = of->transposes_a ? 1 : of->a.pitch,
                step = of->transposes_a ? of->a.pitch : 1;
  for (int column = 0; column < of->columns; column += PANEL) {
    const int vectors = least_of(PANEL, of->columns - column) / LANES;
    for (int line = 0, lines = 0; line < of->lines; line += lines) {
      /* Two tiles of 4 lines keep the processor busier than one of 6 and one of 2. */
      const int left = of->lines - line;
      lines = left <= MICRO_LINES ? left : left < MICRO_LINES + 4 ? 4 : MICRO_LINES;
      KILN_FOR (i, MICRO_LINES)
        KILN_FOR (v, MICRO_VECTORS)
          if (lines == i + 1 && vectors == v + 1)
            multiply_tile(of, of->a.data + line * line_stride, line_stride, step,
                          of->b.data + column, from_corner(of->c, line, column).data, i + 1, v + 1);
    }
  }
}

/* Into the matrix `plain`, and transposed into the one after it. */
static inline void read_tile(const work *w, const row_tile *tile, int role, int plain) {
  read_rows(w, tile, role, LANES, matrix_of(w, plain));
  transpose(matrix_of(w, plain), tile->count, padded_dim(&w->args->form, role),
            matrix_of(w, plain + 1));
}

/* Gives RESULTS_T as plain rows, in the place of the queries. */
static inline matrix transposed_results(const work *w, const row_tile *tile, int role) {
  transpose(matrix_of(w, RESULTS_T), padded_dim(&w->args->form, role),
            (int)kiln_round_up(tile->count, LANES), matrix_of(w, QUERIES));
  return matrix_of(w, QUERIES);
}

/* In place, the keys of a model's heads would all fall into the same few sets of the cache. */
static inline void read_keys(const work *w, range keys, int end) {
  const attention_form *form = &w->args->form;
  for (int key = keys.begin; key < keys.end; key++) {
    KILN_FOR (which, 2) {
      if (key + ROWS_AHEAD < end)
        prefetch_row(form, K + which, key_offset(w, K + which, key + ROWS_AHEAD));
      read_row(form, K + which, key_offset(w, K + which, key),
               from_corner(matrix_of(w, KEYS + which), key - keys.begin, 0).data);
    }
  }
}

/* The next block of keys. The blocks that cover `all` are nearly equal. */
static inline range block_from(const work *w, int first, range all) {
  const int64_t left = all.end - first, blocks = kiln_max(1, kiln_ceil_div(left, w->args->n));
  const int64_t count = kiln_round_up(kiln_ceil_div(left, blocks), MICRO_LINES);
  return (range){first, first + (int)kiln_min(kiln_min(count, w->args->n), left)};
}

/* Calls `take` for a part's tiles. They interleave, since under a causal mask later ones take
 * longer. */
static inline void take_tiles(const work *w, void (*take)(const work *, const row_tile *)) {
  const cpu_args *args = w->args;
  row_tile tile;
  for (int64_t index = kiln_ceil_div(w->rows, args->m) - 1 - w->part; index >= 0;
       index -= args->parts) {
    find_rows(w, index * args->m, &tile);
    take(w, &tile);
  }
}

#endif
