/* The frame that transposes a tile of each transposed input into its buffer, and then computes
 * along the output's rows. A tile whose buffers would not fit the stack is taken a slice at a time.
 */
#include "elementwise/cpu_tiled/frame.h"

#include "kiln/kernel/cpu_transpose.h"

/* The stack holds a pointer to each of a slice's rows, and all the buffers. */
enum { BUFFER_BYTES = KILN_CPU_STACK_BYTES - (9 << 10), LEAST_SIDE = 16 };

typedef struct buffers {
  int64_t slice_a, slice_b;
  int64_t most_rows; /* that are computed at a time */
  char *memory;
  int64_t at[KILN_ELEMENTWISE_TENSORS]; /* each tensor's, in bytes */
} buffers;

/* Or a slice of one. */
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
    todo.first[t] = buffer->memory + buffer->at[t];
    todo.pitch[t] = row_bytes;
    if (access == ACCESS_TRANSPOSED) {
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
      /* The tile before this one has brought in the line that a row starts within. */
      const int64_t rows_on =
          kiln_ceil_div(PREFETCH_BYTES, row_bytes) * pitch + KILN_CACHE_LINE - 1;
      todo.ahead[t] = pitch == row_bytes ? PREFETCH_BYTES : rows_on;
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

/* Lays out a slice's buffers, if they fit. A broadcast input, or an output that bypasses the cache,
 * passes through a few rows that stay in the first-level cache. */
static inline bool lay_out(const sided_args *args, const inner_loop *loop, buffers *made) {
  const int64_t few = kiln_min(kiln_round_up(kiln_ceil_div(512, made->slice_b), 4), made->slice_a);
  made->most_rows = made->slice_a;
  int64_t used = 0;
  for (int t = 0; t < loop->tensors && used <= BUFFER_BYTES; t++) {
    const elementwise_access access = args->tensor[t].access;
    const bool staged = access == ACCESS_SPLAT || (loop->bypass_cache && t >= loop->inputs);
    const int64_t rows = access == ACCESS_TRANSPOSED ? made->slice_a : staged ? few : 0;
    made->at[t] = used;
    made->most_rows = staged ? few : made->most_rows;
    /* A transpose overwrites up to a vector past its end. */
    used +=
        kiln_round_up(rows * made->slice_b * size_of(args, t) + KILN_VECTOR_BYTES, KILN_CACHE_LINE);
  }
  return used <= BUFFER_BYTES;
}

static __attribute__((noinline)) buffers choose_slices(const sided_args *args,
                                                       const inner_loop *loop, char *memory) {
  _Static_assert(KILN_ELEMENTWISE_TENSORS *
                         (sizeof(double[LEAST_SIDE][LEAST_SIDE]) + KILN_CACHE_LINE) <=
                     BUFFER_BYTES,
                 "the smallest slice always fits");
  buffers made = {.slice_a = kiln_min(args->tile_a, args->size_a),
                  .slice_b = kiln_min(args->tile_b, args->size_b),
                  .memory = memory};
  while (!lay_out(args, loop, &made)) {
    int64_t *longer = made.slice_a >= made.slice_b ? &made.slice_a : &made.slice_b;
    *longer = kiln_round_up(kiln_ceil_div(*longer, 2), LEAST_SIDE);
  }
  return made;
}

/* A thread's place among its tiles, and among the slices of one. */
typedef struct slicer {
  kiln_span ids;
  tile whole;
  int64_t a, b;
} slicer;

/* Slices go along A first, so that a transposed input's rows are read on from where they were left.
 * It is false once there is none. */
static inline bool next_slice(const sided_args *args, int tensors, const buffers *buffer,
                              slicer *of, tile *slice) {
  if (of->b >= of->whole.count_b) {
    if (of->ids.begin == of->ids.end)
      return false;
    of->whole = tile_at(args, tensors, of->ids.begin++);
    of->b = 0;
  }
  *slice = of->whole;
  slice->a += of->a, slice->b += of->b;
  slice->count_a = kiln_min(buffer->slice_a, of->whole.count_a - of->a);
  slice->count_b = kiln_min(buffer->slice_b, of->whole.count_b - of->b);
  of->a += buffer->slice_a;
  if (of->a >= of->whole.count_a)
    of->a = 0, of->b += buffer->slice_b;
  return true;
}

void KILN_FRAME(elementwise_tiles)(const sided_args *args, const inner_loop *loop,
                                   const kiln_team *team) {
  _Alignas(KILN_CACHE_LINE) char memory[BUFFER_BYTES];
  const buffers buffer = choose_slices(args, loop, memory);
  slicer mine = {.ids = kiln_team_part(team, args->tiles)};
  tile next;
  for (bool more = next_slice(args, loop->tensors, &buffer, &mine, &next); more;) {
    const tile at = next;
    more = next_slice(args, loop->tensors, &buffer, &mine, &next);
    for (int t = 0; t < loop->inputs; t++)
      if (args->tensor[t].access == ACCESS_TRANSPOSED)
        transpose_tile(args, &at, &next, t, memory + buffer.at[t]);
    compute_tile(args, loop, &buffer, &at);
  }
  if (loop->bypass_cache)
    kiln_stream_fence();
}
