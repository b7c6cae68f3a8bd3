/* Turns the number of a work item into a tile of rows, and the columns that it must step through.
 */
#ifndef KILN_ATTENTION_GPU_WORK_H
#define KILN_ATTENTION_GPU_WORK_H

#include "attention/gpu/args.h"
#include "attention/sequence.h"
#include "kiln/device.h"
#include "kiln/layout/bytes.h"

/* An algorithm whose argument has more names its struct, which has the member `attention`, and the
 * header that defines it. */
#ifdef KERNEL_ARGS
#include KERNEL_ARGS_HEADER
#else
typedef struct plain_args {
  attention_args attention;
} plain_args;
#define KERNEL_ARGS plain_args
#endif

/* One step's columns. Over keys, the steps go through each query head of the group in turn. */
typedef struct cursor {
  int head, column;
} cursor;

typedef struct work {
  int64_t result_at[2]; /* the first row's offset in each of the pass's results */
  int batch, slice;
  int head, end_head; /* of the rows */
  int first_row;      /* counted in its sequence */
  int rows;           /* of the sequence, that hold data */
  int room;           /* likewise, that get a result */
  int row_start, column_start;
  band sees;
  range columns;    /* that any row sees */
  int column_limit; /* the sequence's length, or 0 where the item has nothing to do */
  cursor first;
  int steps; /* at least 1, so that even rows that see nothing take the usual path */
} work;

/* The last sequence that starts at or before a place. Places count tiles of `tokens`, and each
 * sequence may have one partial tile, so `slack` is 1. Or they count tokens, and it is 0. */
KILN_GLUE int search_offsets(const attention_form *form, int offsets, int place, kiln_extent tokens,
                             int slack) {
  int low = 0, high = form->batches - 1;
  KILN_NO_UNROLL
  while (low < high) {
    const int middle = (low + high + 1) / 2;
    const int first = (int)kiln_divide(start_of(form, offsets, middle), tokens) + slack * middle;
    low = first <= place ? middle : low;
    high = first <= place ? high : middle - 1;
  }
  return low;
}

static inline int divide_off(kiln_index *number, kiln_extent by) {
  kiln_index rest = *number;
  *number = kiln_divmod(&rest, by);
  return (int)rest;
}

/* Gives the item its split's share of the steps. */
KILN_GLUE void choose_steps(const attention_args *args, int by, int n, int kv_head, int split,
                            work *w) {
  const attention_pass *pass = &args->pass[by];
  const int tokens = (int)pass->tokens.size;
  const range rows = {w->first_row, least_of(w->first_row + tokens, w->rows)};
  range seen = seen_by(w->sees, rows, w->column_limit);
  seen = rows.begin < rows.end && seen.begin < seen.end ? seen : (range){0, 0};
  seen.begin &= -pass->align;
  const kiln_index tiles = kiln_ceil_div(seen.end - seen.begin, n),
                   all = by == BY_KEY ? tiles * args->form.group : tiles;
  const kiln_index each = kiln_divide(all + (kiln_index)pass->splits.size - 1, pass->splits),
                   first = each * split;
  w->steps = (int)kiln_max(1, kiln_min(each, all - first));
  w->columns = first < all ? seen : (range){0, 0};
  w->column_limit = first < all ? w->column_limit : 0;
  w->first = (cursor){by == BY_KEY ? kv_head * args->form.group : kv_head, w->columns.begin};
  if (first > 0 && first < all) {
    const kiln_index later = by == BY_KEY ? kiln_div(first, tiles) : 0;
    w->first.head += (int)later;
    w->first.column += (int)(first - later * tiles) * n;
  }
}

typedef struct item_place {
  int slice, head_tile, split, tile;
  kiln_index stream;
} item_place;

KILN_GLUE item_place place_of(const attention_pass *pass, kiln_index item) {
  item_place place;
  place.slice = divide_off(&item, pass->slices);
  place.head_tile = divide_off(&item, pass->head_tiles);
  const int member = divide_off(&item, pass->section);
  place.split = divide_off(&item, pass->splits);
  place.tile = divide_off(&item, pass->tiles);
  place.stream = item * (kiln_index)pass->section.size + member;
  return place;
}

/* False for an item that lies past its sequence's end. A step takes `n` columns. */
KILN_GLUE bool find_work(const attention_args *args, int by, int n, kiln_index item, work *w) {
  const attention_form *form = &args->form;
  const attention_pass *pass = &args->pass[by];
  item_place place = place_of(pass, item);
  if (place.stream >= pass->streams)
    return false;
  /* Under a causal mask, late queries and early keys have the most to do. */
  int tile = by == BY_KEY ? place.tile : (int)pass->tiles.size - 1 - place.tile;
  w->slice = place.slice;
  const int kv_head = divide_off(&place.stream, pass->kv_heads);
  w->batch = (int)place.stream;
  const int offsets = by == BY_KEY ? CU_SEQLENS_K : CU_SEQLENS_Q;
  if (has(form, offsets)) {
    w->batch = search_offsets(form, offsets, tile, pass->tokens, 1);
    tile -= (int)kiln_divide(start_of(form, offsets, w->batch), pass->tokens) + w->batch;
  }
  const sequence s = sequence_at(form, w->batch);
  const int64_t first_row = tile * pass->tokens.size;
  w->room = by == BY_KEY ? s.key_room : s.queries;
  if (tile < 0 || first_row >= w->room)
    return false;
  w->first_row = (int)first_row;
  w->head = by == BY_KEY ? kv_head : kv_head * form->group + place.head_tile * pass->heads;
  w->end_head =
      by == BY_KEY ? w->head + 1 : least_of(w->head + pass->heads, (kv_head + 1) * form->group);
  w->rows = by == BY_KEY ? s.keys : s.queries;
  w->row_start = by == BY_KEY ? s.key_start : s.query_start;
  w->column_start = by == BY_KEY ? s.query_start : s.key_start;
  w->sees = by == BY_KEY ? transposed(s.sees) : s.sees;
  w->column_limit = by == BY_KEY ? s.queries : s.keys;
  KILN_FOR (which, 2)
    w->result_at[which] =
        offset_of(&pass->result[which], w->batch, w->head, w->row_start + w->first_row) +
        place.split * pass->split_stride[which];
  choose_steps(args, by, n, kv_head, place.split, w);
  return true;
}

static inline void advance(cursor *at, int by, int n, range columns) {
  at->column += n;
  if (by == BY_KEY && at->column >= columns.end)
    *at = (cursor){at->head + 1, columns.begin};
}

typedef struct row {
  int head, token; /* the token is counted in its sequence */
  bool has_data, has_result;
} row;

KILN_GLUE row row_at(const attention_args *args, int by, const work *w, int in_tile) {
  kiln_index token = in_tile;
  const int head = w->head + (by == BY_KEY ? 0 : (int)kiln_divmod(&token, args->pass[by].tokens));
  token += w->first_row;
  const bool exists = by == BY_KEY || head < w->end_head;
  return (row){head, (int)token, exists & (token < w->rows),
               exists & (token < (by == BY_KEY ? w->room : w->rows))};
}

static inline int64_t row_offset(const attention_tensor *tensor, const work *w, row of) {
  return offset_of(tensor, w->batch, of.head, w->row_start + of.token);
}

KILN_GLUE int64_t result_offset(const attention_args *args, int by, int which, const work *w,
                                row of) {
  const attention_pass *pass = &args->pass[by];
  const int64_t *strides = pass->result[which].strides;
  const int64_t by_head = by == BY_KEY ? 0 : (of.head - w->head) * strides[HEAD];
  return w->result_at[which] + by_head + (of.token - w->first_row) * (kiln_index)strides[TOKEN];
}

/* The columns that a row sees. One that has no result sees all, which spares it the masking. */
static inline range visible_to(const work *w, row of) {
  const range own = {of.token + w->sees.low, least_of(of.token + w->sees.high + 1, w->columns.end)};
  return (range){of.has_data ? own.begin : 0, of.has_data     ? own.end
                                              : of.has_result ? 0
                                                              : 2 * ATTENTION_MOST};
}

/* `column` must be inside the item's columns. */
KILN_GLUE location locate_column(const attention_form *form, int by, const work *w, int column) {
  return by == BY_KEY || BACKWARD ? (location){w->batch, w->column_start + column}
                                  : locate_key(form, w->batch, w->column_start, column);
}

static inline void prefetch_to_l2(const void *address) {
#ifdef __NVPTX__
  __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
  (void)address;
#endif
}

/* While the launch before is still running, this brings the argument into the constant cache. The
 * test only keeps the reads alive. */
KILN_GLUE void prefetch_args(const attention_args *args) {
#ifdef __NVPTX__
  uint32_t mixed = 0;
  KILN_FOR (line, (int)sizeof *args / 64)
    if (BACKWARD || line * 64 < (int)offsetof(attention_args, pass[BY_KEY]) ||
        line * 64 + 64 > (int)offsetof(attention_args, counters))
      mixed ^= ((const kiln_any32 *)args)[16 * line];
  if (mixed == 0x9e3779b9)
    __asm__ volatile("nanosleep.u32 1;");
#else
  (void)args;
#endif
}

/* The backward passes need only `prepare`, so each may fill the units that the one before leaves.
 * The first waits for `prepare` before it lets another start. Each later one waits for the one
 * before it at its very end, so that the plan ends with the last. */
static inline void begin_backward_pass(int kernel) {
  if (kernel == DKV_KERNEL)
    kiln_await_launch();
  kiln_admit_launch();
}

static inline void end_backward_pass(int kernel) {
  if (kernel != DKV_KERNEL && kiln_block() == kiln_blocks() - 1)
    kiln_await_launch();
}

#endif
