#include <math.h>
#include <stdlib.h>

#include "commands/command.h"
#include "io/grid.h"
#include "kiln/layout/text.h"

enum { MOST_ELEMENTS = 1 << 22, WIDEST_PRINTED = 64 };

/* A layout, or a slice of one, and how the options divide it. An absent tuple has no leaves. */
typedef struct division {
  kiln_tensor whole;
  kiln_tuple tile, tile_steps, threads, steps;
  int64_t block, thread; /* the chosen ones, or -1 */
} division;

static outcome check_parsed(const char *name, const char *text, const char *at, kiln_fault fault) {
  if (!fault)
    return SUCCEEDED;
  return FAIL(BAD_INPUT, "%s%s \"%.200s\": %s%s%.20s%s", *name ? "--" : "the layout", name, text,
              fault, *at ? ", at \"" : "", at, *at ? "\"" : "");
}

static outcome read_tuple(const invocation *call, option_id id, kiln_tuple *tuple) {
  const char *at = call->option[id];
  const kiln_fault fault = at ? kiln_parse_tuple(&at, tuple) : NULL;
  return check_parsed(option_name(id), call->option[id], at, fault);
}

static outcome check_fit(const invocation *call, option_id id, kiln_fault fault, const char *what,
                         kiln_tuple against) {
  return fault ? FAIL(BAD_INPUT, "--%s %.200s: %s (%s %s)", option_name(id), call->option[id],
                      fault, what, kiln_show_tuple(against).text)
               : SUCCEEDED;
}

/* Of a layout, a tile or the threads, which are all walked in full. */
static outcome check_size(const char *what, kiln_tuple shape) {
  bool small = !kiln_layout_fault(shape, kiln_filled(shape, 0));
  for (int i = 0; i < shape.leaves; i++)
    small &= shape.at[i] <= MOST_ELEMENTS;
  if (small && kiln_size(shape) <= MOST_ELEMENTS)
    return SUCCEEDED;
  return FAIL(BAD_INPUT, "%s %s passes the limit of %d elements", what, kiln_show_tuple(shape).text,
              MOST_ELEMENTS);
}

static outcome read_whole(const invocation *call, kiln_tensor *whole) {
  if (call->argument_count != 1)
    return FAIL(BAD_INPUT, "expected one layout, in quotes, such as '(4,3):(3,1)'");
  const char *at = call->arguments[0];
  kiln_layout layout = {0};
  kiln_fault fault = kiln_parse_layout(&at, &layout);
  TRY(check_parsed("", call->arguments[0], at, fault));
  *whole = kiln_tensor_of(NULL, 1, KILN_GLOBAL, layout);
  at = call->option[OPTION_SLICE];
  if (at) {
    kiln_cut cut = {0};
    fault = kiln_parse_cut(&at, &cut);
    TRY(check_parsed("slice", call->option[OPTION_SLICE], at, fault));
    *whole = kiln_slice(*whole, cut);
    TRY(check_fit(call, OPTION_SLICE, whole->fault, "the shape is", layout.shape));
  }
  return check_size("the shape", whole->shape);
}

static outcome read_tile(const invocation *call, division *into) {
  const kiln_tuple shape = into->whole.shape, first = kiln_filled(shape, 0);
  TRY(read_tuple(call, OPTION_TILE, &into->tile));
  TRY(check_size("the tile", into->tile));
  TRY(check_fit(call, OPTION_TILE,
                kiln_tile_fault(kiln_filled(shape, 1), into->tile, first, KILN_RAKED),
                "the shape is", shape));
  TRY(read_tuple(call, OPTION_TILE_STEPS, &into->tile_steps));
  TRY(check_fit(call, OPTION_TILE_STEPS,
                kiln_tile_fault(into->tile, into->tile, first, into->tile_steps), "the tile is",
                into->tile));
  if (!call->option[OPTION_BLOCK])
    return SUCCEEDED;
  const kiln_tuple counts = kiln_tile_counts(shape, into->tile);
  kiln_tuple block = {0};
  TRY(read_tuple(call, OPTION_BLOCK, &block));
  TRY(check_fit(call, OPTION_BLOCK, kiln_coord_fault(counts, block), "the blocks are", counts));
  into->block = kiln_offset_at(kiln_column_major(counts), block);
  return SUCCEEDED;
}

static outcome read_threads(const invocation *call, division *into) {
  const kiln_tuple shape = into->tile.leaves ? into->tile : into->whole.shape;
  TRY(read_tuple(call, OPTION_THREADS, &into->threads));
  TRY(check_size("the threads' shape", into->threads));
  TRY(check_fit(call, OPTION_THREADS, kiln_partition_fault(shape, into->threads, 0, KILN_RAKED),
                "the shape is", shape));
  TRY(read_tuple(call, OPTION_STEPS, &into->steps));
  TRY(check_fit(call, OPTION_STEPS, kiln_steps_fault(shape, into->steps), "the shape is", shape));
  if (call->option[OPTION_STEPS])
    TRY(check_size("a step of", into->steps));
  TRY(option_number(call, OPTION_THREAD, 0, &into->thread));
  return check_fit(
      call, OPTION_THREAD,
      kiln_partition_fault(shape, into->threads, kiln_max(into->thread, 0), into->steps),
      "the threads are", into->threads);
}

static outcome read_division(const invocation *call, division *into) {
  const option_id needs[][2] = {{OPTION_BLOCK, OPTION_TILE},
                                {OPTION_TILE_STEPS, OPTION_TILE},
                                {OPTION_THREAD, OPTION_THREADS},
                                {OPTION_STEPS, OPTION_THREADS}};
  for (size_t i = 0; i < sizeof needs / sizeof needs[0]; i++)
    if (call->option[needs[i][0]] && !call->option[needs[i][1]])
      return FAIL(BAD_INPUT, "--%s needs --%s", option_name(needs[i][0]), option_name(needs[i][1]));
  if (call->option[OPTION_RAKED] && call->option[OPTION_PACKED])
    return FAIL(BAD_INPUT, "give --raked or --packed, not both");
  const kiln_tuple steps = call->option[OPTION_PACKED] ? KILN_PACKED : KILN_RAKED;
  *into = (division){.tile_steps = steps, .steps = steps, .block = -1, .thread = -1};
  TRY(read_whole(call, &into->whole));
  TRY(call->option[OPTION_TILE] ? read_tile(call, into) : SUCCEEDED);
  return call->option[OPTION_THREADS] ? read_threads(call, into) : SUCCEEDED;
}

/* An owner's share, as a tensor whose offsets are the whole's indices. */
static kiln_tensor share_of(const division *of, int64_t block, int64_t thread) {
  const kiln_tuple shape = of->whole.shape;
  kiln_tensor share = kiln_tensor_of(NULL, 1, KILN_GLOBAL, kiln_column_major(shape));
  if (block >= 0)
    share = kiln_local_tile(share, of->tile, kiln_unpack(kiln_tile_counts(shape, of->tile), block),
                            of->tile_steps);
  return thread >= 0 ? kiln_local_partition(share, of->threads, thread, of->steps) : share;
}

static bool has_choice(const division *of) {
  return of->block >= 0 || of->thread >= 0;
}

static int64_t blocks_of(const division *of) {
  return of->tile.leaves ? kiln_size(kiln_tile_counts(of->whole.shape, of->tile)) : 1;
}

static int64_t threads_of(const division *of) {
  return of->threads.leaves ? kiln_size(of->threads) : 1;
}

static outcome mark_owners(const division *of, cell *cells) {
  const kiln_tuple each = share_of(of, of->tile.leaves ? 0 : -1, of->threads.leaves ? 0 : -1).shape;
  TRY(check_size("an owner's share", each));
  if ((double)blocks_of(of) * (double)threads_of(of) * fmax((double)kiln_size(each), 1) >
      4.0 * MOST_ELEMENTS)
    return FAIL(BAD_INPUT, "the owners' shares, rounded up, pass the limit of %d elements in all",
                4 * MOST_ELEMENTS);
  for (int64_t owner = 0; owner < blocks_of(of) * threads_of(of); owner++) {
    const int64_t block = of->tile.leaves ? owner / threads_of(of) : -1;
    const int64_t thread = of->threads.leaves ? owner % threads_of(of) : -1;
    const bool chosen = has_choice(of) && (of->block < 0 || of->block == block) &&
                        (of->thread < 0 || of->thread == thread);
    const kiln_tensor share = share_of(of, block, thread);
    for (int64_t i = 0; i < kiln_size(each); i++) {
      const kiln_place index = kiln_locate_index(&share, i);
      if (index.valid)
        cells[index.offset] =
            (cell){kiln_locate_index(&of->whole, index.offset).offset, block, thread, chosen};
    }
  }
  return SUCCEEDED;
}

/* Of the chosen share, in its own order. A thread with no chosen block goes through every block. */
static void list_offsets(const division *of, const cell *cells, json_t *offsets) {
  const bool every_block = of->tile.leaves && of->block < 0 && of->thread >= 0;
  for (int64_t block = 0; block < (every_block ? blocks_of(of) : 1); block++) {
    const kiln_tensor share = share_of(of, every_block ? block : of->block, of->thread);
    for (int64_t i = 0; i < kiln_size(share.shape); i++) {
      const kiln_place index = kiln_locate_index(&share, i);
      if (index.valid)
        json_array_append_new(offsets, json_integer(cells[index.offset].offset));
    }
  }
}

static void show_text(const division *of, const grid *picture, const json_t *offsets) {
  const kiln_tuple shape = of->whole.shape;
  printf("layout   %s", picture->title);
  if (of->whole.origin != 0)
    printf(" from offset %" PRId64, of->whole.origin);
  printf("\n         size %" PRId64 ", rank %d, depth %d; coalesced, %s\n", kiln_size(shape),
         kiln_modes(shape), kiln_depth(shape),
         kiln_show_layout(kiln_coalesce(of->whole.layout)).text);
  if (picture->has_choice)
    printf("share    %zu elements\n", json_array_size(offsets));
  printf("offsets ");
  for (size_t i = 0; i < json_array_size(offsets); i++)
    printf(" %" JSON_INTEGER_FORMAT, json_integer_value(json_array_get(offsets, i)));
  puts("\n");
  if (kiln_size(shape) <= MOST_DRAWN && picture->columns <= WIDEST_PRINTED)
    grid_print(picture);
  else
    printf("The grid is printed up to %d columns and %d elements.\n", WIDEST_PRINTED, MOST_DRAWN);
}

static outcome show(const invocation *call, const division *of, cell *cells, json_t *offsets) {
  const kiln_tuple shape = of->whole.shape;
  const kiln_layout_text title = kiln_show_layout(of->whole.layout);
  /* The first mode runs down, and the others across. One mode alone makes a row. */
  const int64_t size = kiln_size(shape),
                rows = kiln_modes(shape) > 1 && size > 0 ? kiln_size(kiln_mode(shape, 0)) : 1;
  const grid picture = {title.text, rows, size / rows, cells, has_choice(of)};
  if (call->option[OPTION_SVG] && size > MOST_DRAWN)
    return FAIL(BAD_INPUT, "--svg: %" PRId64 " elements pass the limit of %d in a picture", size,
                MOST_DRAWN);
  TRY(mark_owners(of, cells));
  list_offsets(of, cells, offsets);
  TRY(call->option[OPTION_SVG] ? grid_save_svg(&picture, call->option[OPTION_SVG]) : SUCCEEDED);
  if (call->option[OPTION_JSON])
    print_json(json_pack("{s:s, s:I, s:i, s:i, s:O}", "layout", title.text, "size",
                         (json_int_t)json_array_size(offsets), "rank", kiln_modes(shape), "depth",
                         kiln_depth(shape), "offsets", offsets));
  else
    show_text(of, &picture, offsets);
  return SUCCEEDED;
}

static outcome run(const invocation *call) {
  division asked;
  TRY(read_division(call, &asked));
  cell *cells = allocate((size_t)kiln_size(asked.whole.shape), sizeof *cells);
  json_t *offsets = json_array();
  const outcome result = show(call, &asked, cells, offsets);
  json_decref(offsets);
  free(cells);
  return result;
}

const command layout_command = {
    .name = "layout",
    .arguments = "SHAPE[:STRIDES]",
    .summary = "Show the offsets of a layout, a tile or a partition, and who owns each",
    .example = "'(8,4):(4,1)' --threads '(4,2)' --thread 3 --svg owners.svg",
    .options = TAKES(SLICE) | TAKES(TILE) | TAKES(BLOCK) | TAKES(TILE_STEPS) | TAKES(THREADS) |
               TAKES(THREAD) | TAKES(STEPS) | TAKES(RAKED) | TAKES(PACKED) | TAKES(SVG),
    .run = run,
};
