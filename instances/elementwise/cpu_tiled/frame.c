/* The frame that transposes a tile of each turned input into its buffer, and then computes along
 * the output's rows while the next tile is prefetched. */
#include "common/cpu_transpose.h"
#include "elementwise/cpu_frame.h"

/* Prefetches are spread over this many parts of a tile, so that they do not queue up. */
enum { PARTS = 16, LEAST_RUN = 256 };

typedef struct tile {
  int64_t a, b; /* its corner */
  int64_t count_a, count_b;
  int64_t plane[KILN_ELEMENTWISE_TENSORS];
} tile;

static inline int size_of(const sided_args *args, int t) {
  return kiln_type_size(args->tensor[t].type);
}

static inline int64_t offset_along(int rank, const kiln_extent *extents, const int64_t *strides,
                                   int64_t index) {
  return rank == 1 ? index * strides[0]
                   : kiln_offset(kiln_layout_from(SIDE_AXES, extents, strides), index);
}

static inline char *element_at(const sided_args *args, const tile *at, int t, int64_t a,
                               int64_t b) {
  const int64_t offset = at->plane[t] +
                         offset_along(args->rank_a, args->a, args->tensor[t].a, at->a + a) +
                         offset_along(args->rank_b, args->b, args->tensor[t].b, at->b + b);
  return (char *)args->data.tensor[t] + offset * size_of(args, t);
}

static __attribute__((noinline)) tile tile_at(const sided_args *args, int tensors, int64_t id) {
  const kiln_tuple coord = kiln_coord(kiln_layout_from(args->rank_grid, args->grid, NULL), id);
  tile at = {.a = coord.at[1] * args->tile_a, .b = coord.at[0] * args->tile_b};
  at.count_a = kiln_min(args->tile_a, args->size_a - at.a);
  at.count_b = kiln_min(args->tile_b, args->size_b - at.b);
  for (int t = 0; t < tensors; t++)
    at.plane[t] =
        kiln_dot(kiln_layout_from(args->rank_grid, args->grid, args->tensor[t].grid), coord);
  return at;
}

/* Whether a turned input's rows, which run along A, follow each other with no gap. */
static inline bool rows_adjoin(const sided_args *args, const tile *at, int t) {
  return args->rank_b == 1 && args->tensor[t].b[0] == at->count_a;
}

/* Sides of 2, 3 and 4, as of complex numbers and pixels, are too short for a square in registers.
 */
static inline void transpose(const char *const *rows, int64_t count_a, int64_t count_b, bool adjoin,
                             char *buffer, int size) {
  KILN_FOR (i, 3) {
    const int few = i + 2;
    if (count_a == few && adjoin) {
      kiln_deinterleave(buffer, count_b, rows[0], count_b, few, size);
      return;
    }
    if (count_b == few) {
      kiln_interleave(buffer, rows, few, count_a, size);
      return;
    }
  }
  kiln_transpose(buffer, count_b, rows, count_b, count_a, size);
}

/* Fills the buffer with the tile's rows along B, count_b apart. */
static __attribute__((noinline)) void turn(const sided_args *args, const tile *at, int t,
                                           char *buffer) {
  const char *rows[MOST_ROWS];
  rows[0] = element_at(args, at, t, 0, 0);
  const int64_t step = args->tensor[t].b[0] * size_of(args, t);
  const int64_t needed = rows_adjoin(args, at, t) && at->count_a > 1 && at->count_a <= 4
                             ? kiln_min(at->count_b, 4)
                             : at->count_b;
  for (int64_t b = 1; b < needed; b++)
    rows[b] = args->rank_b == 1 ? rows[0] + b * step : element_at(args, at, t, 0, b);
  KILN_WITH_SIZE (size, size_of(args, t))
    transpose(rows, at->count_a, at->count_b, rows_adjoin(args, at, t), buffer, size);
}

static inline void prefetch_part(const sided_args *args, const tile *at, int t, int64_t part) {
  const bool turned = args->tensor[t].access == ACCESS_TURNED;
  const int64_t rows = turned ? at->count_b : at->count_a;
  const int64_t row_bytes = (turned ? at->count_a : at->count_b) * size_of(args, t);
  /* With few rows, a part is some of each. */
  const bool one_run = turned ? rows_adjoin(args, at, t) : args->rows_adjoin;
  if (one_run || rows < PARTS) {
    const int64_t bytes = kiln_ceil_div((one_run ? rows : 1) * row_bytes, PARTS);
    for (int64_t row = 0; row < (one_run ? 1 : rows); row++)
      kiln_prefetch((uintptr_t)element_at(args, at, t, turned ? 0 : row, turned ? row : 0) +
                        (uintptr_t)(part * bytes),
                    bytes);
    return;
  }
  for (int64_t row = part * rows / PARTS; row < (part + 1) * rows / PARTS; row++)
    kiln_prefetch((uintptr_t)element_at(args, at, t, turned ? 0 : row, turned ? row : 0),
                  row_bytes);
}

/* Computes `count` elements from the start of row `a`. */
static inline void finish_run(const sided_args *args, const inner_loop *loop, const tile *at,
                              int64_t a, int64_t count) {
  char *runs[KILN_ELEMENTWISE_TENSORS];
  for (int t = 0; t < loop->tensors; t++) {
    const elementwise_access access = args->tensor[t].access;
    runs[t] = buffer_of(loop, t);
    if (access == ACCESS_TURNED) {
      runs[t] += a * at->count_b * size_of(args, t);
    } else if (access == ACCESS_SPLAT) {
      const char *element = element_at(args, at, t, a, 0);
      KILN_WITH_SIZE (size, size_of(args, t))
        kiln_fill_run(runs[t], kiln_load_bits(element, size, 0), size, count);
    } else if (t < loop->inputs || !loop->bypass_cache) {
      runs[t] = element_at(args, at, t, a, 0);
    }
  }
  loop->apply(args, runs, count);
  for (int t = loop->inputs; loop->bypass_cache && t < loop->tensors; t++)
    kiln_stream_copy(element_at(args, at, t, a, 0), runs[t], count * size_of(args, t));
}

static inline void finish_tile(const sided_args *args, const inner_loop *loop, const tile *at,
                               const tile *next) {
  const int64_t step =
      args->rows_adjoin ? kiln_round_up(kiln_ceil_div(LEAST_RUN, at->count_b), 16) : 1;
  const int64_t each = kiln_round_up(kiln_ceil_div(at->count_a, PARTS), step);
  const int prefetched = loop->bypass_cache ? loop->inputs : loop->tensors;
  for (int64_t part = 0; part < PARTS; part++) {
    for (int t = 0; t < prefetched; t++)
      if (args->tensor[t].access != ACCESS_SPLAT)
        prefetch_part(args, next, t, part);
    for (int64_t a = part * each; a < kiln_min((part + 1) * each, at->count_a); a += step)
      finish_run(args, loop, at, a, kiln_min(step, at->count_a - a) * at->count_b);
  }
}

void KILN_FRAME(elementwise_tiles)(const sided_args *args, const inner_loop *loop,
                                   const kiln_team *team) {
  const kiln_span mine = kiln_team_part(team, args->tiles);
  tile next = tile_at(args, loop->tensors, mine.begin);
  for (int64_t id = mine.begin; id < mine.end; id++) {
    const tile at = next;
    next = tile_at(args, loop->tensors, kiln_min(id + 1, mine.end - 1));
    for (int t = 0; t < loop->inputs; t++)
      if (args->tensor[t].access == ACCESS_TURNED)
        turn(args, &at, t, buffer_of(loop, t));
    finish_tile(args, loop, &at, &next);
  }
  if (loop->bypass_cache)
    kiln_stream_fence();
}
