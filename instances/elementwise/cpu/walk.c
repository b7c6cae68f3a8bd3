/* The frame that walks a thread's part of the output in memory order. A tensor that is not
 * contiguous over a piece goes through its buffer. ACCESS_WIDE marks one that is dense: contiguous
 * over the whole walk. */
#include "elementwise/cpu/frame.h"
#include "kiln/kernel/cpu_memory.h"

/* Shorter rows are taken several at a time. */
enum { LONG_ROW = 32 };

static inline kiln_layout layout_of(const linear_args *args, int t) {
  return kiln_layout_from(args->rank, args->extents, args->tensor[t].strides);
}

static inline void move_row(char *row, int64_t stride, char *buffer, int64_t count, int size,
                            bool to_buffer) {
  if (to_buffer && stride == 0) {
    kiln_fill_run(buffer, kiln_load_bits(row, size, 0), size, count);
    return;
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (int64_t i = 0; i < count; i++) {
    if (to_buffer)
      kiln_store_bits(buffer, size, i, kiln_load_bits(row, size, i * stride));
    else
      kiln_store_bits(row, size, i * stride, kiln_load_bits(buffer, size, i));
  }
}

/* Rows along the second axis need no division. */
static inline void move_rows(const linear_args *args, int t, int size, int64_t index, int64_t count,
                             char *buffer, bool to_buffer) {
  const int64_t step = args->tensor[t].strides[0], next_row = args->tensor[t].strides[1];
  const int64_t columns = args->extents[0].size, rows = args->extents[1].size;
  char *const data = args->data.tensor[t];
  for (int64_t done = 0; done < count;) {
    const kiln_tuple coord = kiln_coord(layout_of(args, t), index + done);
    int64_t offset = kiln_dot(layout_of(args, t), coord), column = coord.at[0];
    for (int64_t row = args->rank > 1 ? coord.at[1] : 0; row < rows && done < count; row++) {
      const int64_t length = kiln_min(columns - column, count - done);
      move_row(data + offset * size, step, buffer + done * size, length, size, to_buffer);
      done += length;
      offset += next_row - column * step;
      column = 0;
    }
  }
}

/* Copies a piece between a tensor and its buffer. */
static __attribute__((noinline)) void move_piece(const linear_args *args, int t, int64_t index,
                                                 int64_t count, char *buffer, bool to_buffer) {
  KILN_WITH_SIZE (size, kiln_type_size(args->tensor[t].type)) {
    if (to_buffer)
      move_rows(args, t, size, index, count, buffer, true);
    else
      move_rows(args, t, size, index, count, buffer, false);
  }
}

typedef struct cursor {
  int64_t size;
  bool direct;         /* contiguous over each stretch */
  bool buffered;       /* the inner loop sees its buffer */
  int64_t ahead;       /* how many bytes on to prefetch */
  int64_t to_next_row; /* in bytes, from the end of one along the second axis */
  char *at, *buffer;
} cursor;

static inline cursor cursor_for(const linear_args *args, const inner_loop *loop, int t,
                                bool by_rows) {
  const struct linear_tensor *tensor = &args->tensor[t];
  const bool dense = tensor->access == ACCESS_WIDE;
  cursor c = {.size = kiln_type_size(tensor->type),
              .direct = dense || (by_rows && tensor->strides[0] == 1)};
  c.buffered = !c.direct || (loop->bypass_cache && t >= loop->inputs);
  const bool same_row = dense || args->extents[0].size * c.size > PREFETCH_BYTES;
  c.ahead = same_row ? PREFETCH_BYTES : 4 * tensor->strides[1] * c.size;
  c.to_next_row = c.direct && !dense ? (tensor->strides[1] - args->extents[0].size) * c.size : 0;
  return c;
}

static inline void run_piece(const linear_args *args, const inner_loop *loop, cursor *cursors,
                             runs *todo, int64_t index, int64_t count) {
  todo->count = count;
  for (int t = 0; t < loop->tensors; t++) {
    const cursor *c = &cursors[t];
    todo->first[t] = c->buffered ? c->buffer : c->at;
    todo->ahead[t] = c->buffered ? 0 : c->ahead;
    if (c->buffered && t < loop->inputs)
      move_piece(args, t, index, count, todo->first[t], true);
  }
  loop->apply(args, todo);
  for (int t = 0; t < loop->tensors; t++) {
    cursor *c = &cursors[t];
    if (t >= loop->inputs && !c->direct)
      move_piece(args, t, index, count, todo->first[t], false);
    else if (t >= loop->inputs && c->buffered)
      kiln_stream_copy(c->at, todo->first[t], count * c->size);
    c->at += c->direct ? count * c->size : 0;
  }
}

/* Points the cursors at an index, and returns its coordinate. */
static __attribute__((noinline)) kiln_tuple seek(const linear_args *args, const inner_loop *loop,
                                                 int64_t index, cursor *cursors) {
  const kiln_tuple coord = kiln_coord(layout_of(args, 0), index);
  for (int t = 0; t < loop->tensors; t++) {
    const int64_t offset =
        args->tensor[t].access == ACCESS_WIDE ? index : kiln_dot(layout_of(args, t), coord);
    cursors[t].at = (char *)args->data.tensor[t] + offset * cursors[t].size;
  }
  return coord;
}

void KILN_FRAME(elementwise_walk)(const linear_args *args, const inner_loop *loop,
                                  walk_buffers buffers, const kiln_team *team) {
  const int64_t row = args->extents[0].size;
  const bool by_rows = row >= LONG_ROW;
  cursor cursors[KILN_ELEMENTWISE_TENSORS];
  runs todo = {.rows = 1};
  for (int t = 0; t < loop->tensors; t++) {
    cursors[t] = cursor_for(args, loop, t, by_rows);
    cursors[t].buffer = buffers.first + t * buffers.bytes;
  }
  /* Threads part at a multiple of a cache line. */
  const kiln_span lines = kiln_team_part(team, kiln_ceil_div(args->elements, KILN_CACHE_LINE));
  const int64_t end = kiln_min(lines.end * KILN_CACHE_LINE, args->elements);

  for (int64_t index = lines.begin * KILN_CACHE_LINE, rows_left = 0; index < end;) {
    int64_t column = 0;
    if (rows_left-- > 0) {
      for (int t = 0; t < loop->tensors; t++)
        cursors[t].at += cursors[t].to_next_row;
    } else {
      const kiln_tuple coord = seek(args, loop, index, cursors);
      column = coord.at[0];
      rows_left = args->rank > 1 ? args->extents[1].size - 1 - coord.at[1] : 0;
    }
    const int64_t stretch_end = by_rows ? kiln_min(index + row - column, end) : end;
    /* Pieces end where the first output's cache lines do, so that only the ends split a line. */
    const cursor *output = &cursors[loop->inputs];
    int64_t past_line =
        (int64_t)((uintptr_t)output->at % KILN_CACHE_LINE) >> __builtin_ctzll(output->size);
    for (past_line *= stretch_end - index > buffers.piece; index < stretch_end; past_line = 0) {
      const int64_t count = kiln_min(buffers.piece - past_line, stretch_end - index);
      run_piece(args, loop, cursors, &todo, index, count);
      index += count;
    }
  }
  if (loop->bypass_cache)
    kiln_stream_fence();
}
