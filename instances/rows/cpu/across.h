/* The passes over a tile of rows, whose runs go across them. Each lane of a vector is a row. */
#ifndef KILN_ROWS_CPU_ACROSS_H
#define KILN_ROWS_CPU_ACROSS_H

#include "rows/cpu/run.h"

/* A tile's widest, and the runs that are summed in the compute type at a time. */
enum { WIDTH = ROWS_TILE_BYTES / sizeof(real), DEPTH = 32 };

/* A row's sums stay in memory, so it takes several runs each time. */
enum { LINES = RUN / WIDTH };

/* Each field has an array of its own, so that loops over rows vectorise. */
typedef struct tile_state {
  real coefficients[ROW_FIELDS][WIDTH];
  real pivot[WIDTH], sum[WIDTH], other[WIDTH];
  double totals[ROWS_PARTIAL_FIELDS][WIDTH];
} tile_state;

typedef union row_fields {
  row whole;
  real field[ROW_FIELDS];
} row_fields;

static inline row row_in(const tile_state *tile, int64_t i) {
  row_fields made;
  KILN_FOR (f, ROW_FIELDS)
    made.field[f] = tile->coefficients[f][i];
  return made.whole;
}

static inline void set_row(tile_state *tile, int64_t i, row to) {
  KILN_FOR (f, ROW_FIELDS)
    tile->coefficients[f][i] = ((row_fields){to}).field[f];
}

static inline partial partial_in(const tile_state *tile, int64_t i) {
  return (partial){tile->pivot[i], tile->sum[i], tile->other[i]};
}

static inline void set_partial(tile_state *tile, int64_t i, partial to) {
  tile->pivot[i] = to.pivot;
  tile->sum[i] = to.sum;
  tile->other[i] = to.other;
}

static inline total total_in(const tile_state *tile, int64_t i) {
  return (total){tile->totals[0][i], tile->totals[1][i], tile->totals[2][i]};
}

static inline void set_total(tile_state *tile, int64_t i, total to) {
  tile->totals[0][i] = to.pivot;
  tile->totals[1][i] = to.sum;
  tile->totals[2][i] = to.other;
}

/* A tile's runs are far apart, which the hardware does not follow. */
KILN_GLUE run read_line(worker *by, run_place at, bool applies, bool first_pass, int room) {
  enum { LINES_AHEAD = 2 * LINES };
  const ahead next = ahead_of(by, at, LINES_AHEAD);
  KILN_FOR (tensor, applies ? AHEAD : AHEAD - FORMULA_HAS(WRITES))
    for (int64_t i = 0; first_pass && i < at.count; i += LINE)
      prefetch(&next, tensor, i);
  return read_run(by, at, applies, room);
}

KILN_GLUE terms terms_in(const settings *with, const tile_state *tile, const run *in, int64_t i) {
  const row by = row_in(tile, i);
  const element one = element_of(with, in, i);
  return terms_of(with, &by, &one);
}

/* `lines` is a constant. While it seeks, `other` holds each row's origin. */
KILN_GLUE void pass_lines(worker *by, rows_reduction how, const settings *with, tile_state *tile,
                          run_place at, int lines, bool seeks) {
  run in[LINES];
  KILN_NO_UNROLL
  for (int j = 0; j < lines; j++)
    in[j] = read_line(by, (run_place){at.row, at.k + j, at.count}, false, seeks || !has_pivot(how),
                      j * WIDTH);
  KILN_SIMD_FOR (i, at.count) {
    partial found = partial_in(tile, i);
    KILN_FOR (j, LINES) {
      if (j >= lines)
        continue;
      const terms one = terms_in(with, tile, &in[j], i);
      if (seeks)
        found.pivot = seek(how, found.pivot, sought_of(how, one.value, found.other));
      else
        found = add_partial(how, found, term_of(how, found.pivot, one, in[j].place));
    }
    if (seeks)
      tile->pivot[i] = found.pivot;
    if (!seeks && has_sum(how))
      tile->sum[i] = found.sum;
    if (!seeks && has_other(how))
      tile->other[i] = found.other;
  }
}

KILN_GLUE void pass_over(worker *by, rows_reduction how, const settings *with, tile_state *tile,
                         run_place at, int64_t depth, bool seeks) {
  const int64_t end = at.k + depth;
  for (; at.k + LINES <= end; at.k += LINES)
    pass_lines(by, how, with, tile, at, LINES, seeks);
  for (; at.k < end; at.k++)
    pass_lines(by, how, with, tile, at, 1, seeks);
}

KILN_GLUE void seek_pivots(worker *by, rows_reduction how, const settings *with, tile_state *tile,
                           run_place at, int64_t depth) {
  if (how == ROWS_MOMENTS) {
    const run first = read_run(by, at, false, 0);
    KILN_SIMD_FOR (i, at.count)
      tile->other[i] = terms_in(with, tile, &first, i).value;
  }
  pass_over(by, how, with, tile, at, depth, true);
  KILN_SIMD_FOR (i, at.count)
    set_partial(tile, i, pivoted(how, tile->pivot[i], tile->other[i], (real)depth));
}

/* Leaves the result in the tile's totals. */
KILN_GLUE void fold_across(worker *by, rows_reduction how, const settings *with, tile_state *tile,
                           int64_t first, int64_t count, kiln_span part) {
  for (int64_t k = part.begin; k < part.end; k += DEPTH) {
    const int64_t depth = kiln_min(DEPTH, part.end - k);
    KILN_SIMD_FOR (i, count)
      set_partial(tile, i, empty_partial(how));
    if (has_pivot(how))
      seek_pivots(by, how, with, tile, (run_place){first, k, count}, depth);
    pass_over(by, how, with, tile, (run_place){first, k, count}, depth, false);
    KILN_SIMD_FOR (i, k == part.begin ? count : 0)
      set_total(tile, i, widened(how, partial_in(tile, i)));
    KILN_SIMD_FOR (i, k == part.begin ? 0 : count)
      set_total(tile, i, merge_total(how, total_in(tile, i), widened(how, partial_in(tile, i))));
  }
}

KILN_GLUE void add_column(const rows_args *args, const settings *with, const tile_state *tile,
                          const run *in, real *slab) {
  real dscale = 0, dbias = 0;
  KILN_SIMD_FOR (i, in->at.count) {
    const row by = row_in(tile, i);
    const element one = element_of(with, in, i);
    dscale += gradients_of(&by, &one).value;
    dbias += gradients_of(&by, &one).second;
  }
  slab[in->at.k] += dscale;
  if (has_tensor(args, ROWS_DBIAS))
    slab[in->at.k + args->columns.dbias] += dbias;
}

/* `slab` is NULL where there is no dscale. */
KILN_GLUE void apply_across(worker *by, const settings *with, const tile_state *tile, int64_t first,
                            int64_t count, kiln_span part, real *slab) {
  for (int64_t k = part.begin; k < part.end; k++) {
    const run in = read_line(by, (run_place){first, k, count}, true, true, 0);
    if (FORMULA_HAS(SUMS_COLUMNS) && slab)
      add_column(by->args, with, tile, &in, slab);
    real *results = result_room(by, in.at);
    KILN_SIMD_FOR (i, count) {
      const row finished = row_in(tile, i);
      const element one = element_of(with, &in, i);
      results[i] = result_of(with, &finished, &one);
    }
    write_outputs(by, &in, results);
  }
}

#endif
