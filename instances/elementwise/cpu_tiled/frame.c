/* The frame that transposes a tile of each transposed input into its buffer, and then computes
 * along the output's rows. */
#include "elementwise/cpu_tiled/frame.h"

#include "kiln/kernel/cpu_transpose.h"

typedef struct buffers {
  char *of[KILN_ELEMENTWISE_TENSORS];
  int64_t most_rows; /* that are computed at a time */
} buffers;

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

/* Whether a transposed input's rows, which run along A, follow each other with no gap. */
static inline bool rows_adjoin(const sided_args *args, const tile *at, int t) {
  return args->rank_b == 1 && args->tensor[t].b[0] == at->count_a;
}

/* Sides of 2, 3 and 4, as of complex numbers and pixels, are too short for a square in registers.
 */
static inline void transpose(const char *const *rows, int64_t count_a, int64_t count_b,
                             bool few_columns, char *buffer, int size) {
  const bool few_rows = !few_columns && count_b >= 2 && count_b <= 4;
  KILN_FOR (i, 3) {
    const int few = i + 2;
    if (few_columns && count_a == few)
      kiln_deinterleave(buffer, count_b, rows[0], count_b, few, size);
    if (few_rows && count_b == few)
      kiln_interleave(buffer, rows, few, count_a, size);
  }
  if (!few_columns && !few_rows)
    kiln_transpose(buffer, count_b, rows, count_b, count_a, size);
}

static inline void list_rows(const sided_args *args, const tile *at, int t, int64_t count,
                             const char **rows) {
  const char *first = element_at(args, at, t, 0, 0);
  const int64_t step = args->tensor[t].b[0] * size_of(args, t);
  for (int64_t b = 0; b < count; b++) {
    const int64_t row = kiln_min(b, at->count_b - 1);
    rows[b] = args->rank_b == 1 ? first + row * step : element_at(args, at, t, 0, row);
  }
}

/* Fills the buffer with the tile's rows along B, count_b apart. */
static __attribute__((noinline)) void transpose_tile(const sided_args *args, const tile *at,
                                                     const tile *next, int t, char *buffer) {
  const int64_t height = KILN_VECTOR_BYTES / size_of(args, t);
  const bool few_columns = rows_adjoin(args, at, t) && at->count_a >= 2 && at->count_a <= 4;
  const int64_t listed = few_columns ? 1 : kiln_round_up(at->count_b, height);
  const char *rows[MOST_ROWS + KILN_VECTOR_BYTES];
  list_rows(args, at, t, listed, rows);
  list_rows(args, next, t, height, rows + listed);
  KILN_WITH_SIZE (size, size_of(args, t))
    transpose(rows, at->count_a, at->count_b, few_columns, buffer, size);
}

/* Computes rows from `a` on. They lie along one axis, so each tensor's are evenly spaced. */
static inline void compute_rows(const sided_args *args, const inner_loop *loop,
                                const buffers *buffer, const tile *at, int64_t a, int64_t rows) {
  runs todo = {.rows = rows, .count = at->count_b};
  bool adjoin = true;
  for (int t = 0; t < loop->tensors; t++) {
    const elementwise_access access = args->tensor[t].access;
    const int64_t size = size_of(args, t), row_bytes = at->count_b * size;
    const int64_t pitch = args->tensor[t].a[0] * size;
    todo.first[t] = buffer->of[t];
    todo.pitch[t] = row_bytes;
    if (access == ACCESS_TURNED) {
      todo.first[t] += a * row_bytes;
    } else if (access == ACCESS_SPLAT) {
      const char *element = element_at(args, at, t, a, 0);
      KILN_WITH_SIZE (bytes, size)
        for (int64_t row = 0; row < rows; row++)
          kiln_fill_run(todo.first[t] + row * row_bytes,
                        kiln_load_bits(element + row * pitch, bytes, 0), bytes, at->count_b);
    } else if (t < loop->inputs || !loop->bypass_cache) {
      todo.first[t] = element_at(args, at, t, a, 0);
      todo.pitch[t] = pitch;
      todo.ahead[t] =
          pitch == row_bytes ? PREFETCH_BYTES : kiln_ceil_div(PREFETCH_BYTES, row_bytes) * pitch;
      adjoin &= pitch == row_bytes;
    }
  }
  if (adjoin)
    todo.count *= rows, todo.rows = 1;
  loop->apply(args, &todo);

  for (int t = loop->inputs; loop->bypass_cache && t < loop->tensors; t++) {
    const int64_t pitch = args->tensor[t].a[0] * size_of(args, t), bytes = todo.pitch[t];
    char *to = element_at(args, at, t, a, 0);
    for (int64_t row = 0; row < (pitch == bytes ? 1 : rows); row++)
      kiln_stream_copy(to + row * pitch, todo.first[t] + row * bytes,
                       pitch == bytes ? rows * bytes : bytes);
  }
}

static inline void compute_tile(const sided_args *args, const inner_loop *loop,
                                const buffers *buffer, const tile *at) {
  for (int64_t a = 0, rows = 0; a < at->count_a; a += rows) {
    const int64_t axis_end = (kiln_divide(at->a + a, args->a[0]) + 1) * args->a[0].size - at->a;
    rows = kiln_min(kiln_min(at->count_a, axis_end) - a, buffer->most_rows);
    compute_rows(args, loop, buffer, at, a, rows);
  }
}

/* The planner has chosen a tile whose buffers fit. */
static inline buffers divide_memory(const sided_args *args, const inner_loop *loop, char *memory) {
  buffers made = {.most_rows = args->tile_a};
  for (int t = 0; t < loop->tensors; t++) {
    const elementwise_access access = args->tensor[t].access;
    const bool streamed = loop->bypass_cache && t >= loop->inputs;
    made.of[t] = memory;
    memory += buffer_bytes(access, streamed, args->tile_a, args->tile_b, args->tensor[t].type);
    if (access == ACCESS_SPLAT || streamed)
      made.most_rows = staged_rows(args->tile_a, args->tile_b);
  }
  return made;
}

void KILN_FRAME(elementwise_tiles)(const sided_args *args, const inner_loop *loop,
                                   const kiln_team *team) {
  _Alignas(KILN_CACHE_LINE) char memory[TILE_BUFFER_BYTES];
  const buffers buffer = divide_memory(args, loop, memory);
  const kiln_span mine = kiln_team_part(team, args->tiles);
  tile next = tile_at(args, loop->tensors, mine.begin);
  for (int64_t id = mine.begin; id < mine.end; id++) {
    const tile at = next;
    next = tile_at(args, loop->tensors, kiln_min(id + 1, mine.end - 1));
    for (int t = 0; t < loop->inputs; t++)
      if (args->tensor[t].access == ACCESS_TURNED)
        transpose_tile(args, &at, &next, t, buffer.of[t]);
    compute_tile(args, loop, &buffer, &at);
  }
  if (loop->bypass_cache)
    kiln_stream_fence();
}
