/* The CPU's depthwise loops. args.h has the terms. */
#include "conv/cpu_depthwise/frame.h"

#include "conv/cpu/indexing.h"
#include "kiln/kernel/cpu_convert.h"

enum { LANES = KILN_VECTOR_BYTES / sizeof(float) };

typedef struct line {
  int64_t group, groups, column, image;
  int64_t first, count;             /* positions along W */
  int64_t position[KILN_CONV_RANK]; /* along the other axes */
  axis_map map[KILN_CONV_RANK];
} line;

typedef struct worker {
  const depthwise_args *args;
  const conv_geometry *geometry;
  float *rows, *line, *filters;
  int64_t pitch; /* in vectors */
  /* What each kept row holds. The oldest is replaced first. */
  struct kept {
    int64_t offset, first, group;
  } kept[MOST_KEPT];
  int oldest;
} worker;

static worker worker_of(const depthwise_args *args, const kiln_team *team) {
  float *scratch = (float *)scratch_of(&args->conv.gemm, team);
  worker w = {args,
              &args->conv.geometry,
              scratch,
              scratch + args->line_at,
              scratch + args->filters_at,
              args->width / LANES,
              .oldest = 0};
  for (int i = 0; i < args->kept; i++)
    w.kept[i].group = -1;
  return w;
}

/* Returns the remainder, and leaves the quotient. */
static inline int64_t peel(int64_t *index, int64_t size) {
  const int64_t rest = *index % size;
  *index /= size;
  return rest;
}

/* The coordinates along H and D are the result's, and in backward data give the phases. */
static line line_at(const worker *w, int64_t block, const gemm_batch *batch, int64_t across) {
  const depthwise_args *args = w->args;
  const bool phased = args->conv.direction == KILN_CONV_DATA;
  const kiln_conv_axis *along = &w->geometry->axis[0].is;
  const int64_t phase = batch->at[LINE_PHASE];
  const int64_t positions = phased ? kiln_ceil_div(along->in - phase, along->stride) : along->out;
  line found = {.group = block * args->width,
                .groups = kiln_min(args->width, args->groups - block * args->width),
                .column = batch->at[LINE_COLUMN],
                .image = batch->at[LINE_IMAGE],
                .first = across * args->length,
                .count = kiln_min(args->length, positions - across * args->length),
                .map[0] = map_of_phase(&w->geometry->axis[0], phase)};
  for (int i = 1; i < KILN_CONV_RANK; i++) {
    const conv_axis *axis = &w->geometry->axis[i];
    found.position[i] = batch->at[LINE_H + i - 1];
    found.map[i] = map_of_phase(axis, phased ? peel_extent(&found.position[i], axis->stride) : 0);
  }
  return found;
}

/* `count` elements along W, `step` apart, of the line's groups. */
static void pack_row(const worker *w, const line *of, int role, int64_t offset, int64_t count,
                     int64_t step, float *to) {
  const gemm_tensor *tensor = &w->args->conv.gemm.data.tensor[role];
  const int64_t width = w->args->width, across = w->geometry->strides[role].group;
  const matrix_view from = {tensor->data +
                                (offset + of->group * across) * kiln_type_size(tensor->type),
                            tensor->type,
                            count,
                            of->groups,
                            step,
                            across};
  const packing rows = packed_rows(to, KILN_F32, width);
  KILN_FRAME(gemm_pack)(&rows, &from);
}

static void pack_padded(const worker *w, const line *of, int64_t offset, int64_t first, float *to) {
  const int64_t length = w->args->row_length, width = w->args->width,
                step = w->geometry->strides[A].spatial[0];
  const int64_t begin = kiln_min(kiln_max(-first, 0), length);
  const int64_t end = kiln_max(kiln_min(of->map[0].size - first, length), begin);
  __builtin_memset(to, 0, (size_t)(begin * width) * sizeof(float));
  if (end > begin)
    pack_row(w, of, A, offset + (first + begin) * step, end - begin, step, to + begin * width);
  __builtin_memset(to + end * width, 0, (size_t)((length - end) * width) * sizeof(float));
}

/* A row of taps: the windows' channel, and the taps along H and D. */
typedef struct taps_row {
  int64_t channel, at[KILN_CONV_RANK], index;
} taps_row;

#define EACH_ROW(row, w, of)                                                                       \
  for (taps_row row = {0}; (row).at[2] < (of)->map[2].taps && (of)->map[1].taps > 0;               \
       next_row(w, of, &(row)))

static inline void next_row(const worker *w, const line *of, taps_row *row) {
  row->index++;
  if (++row->channel < w->geometry->window_channels.size)
    return;
  row->channel = 0;
  if (++row->at[1] < of->map[1].taps)
    return;
  row->at[1] = 0;
  row->at[2]++;
}

/* What the line's first position reads for the row's first tap, or NULL if the row is padding. */
static const kiln_simd_f32 *windows_of(worker *w, const line *of, const taps_row *row) {
  const kiln_conv_strides *strides = &w->geometry->strides[A];
  int64_t offset = of->image * strides->image + row->channel * strides->channel;
  for (int i = 1; i < KILN_CONV_RANK; i++) {
    const axis_map *map = &of->map[i];
    const int64_t at =
        of->position[i] * map->position_step + row->at[i] * map->tap_reach + map->shift;
    if (at < 0 || at >= map->size)
      return NULL;
    offset += at * strides->spatial[i];
  }
  const axis_map *map = &of->map[0];
  const int64_t first = of->first * map->position_step + lowest_read(map),
                floats = w->args->row_length * w->args->width;
  int slot = 0;
  while (slot < w->args->kept && !(w->kept[slot].offset == offset && w->kept[slot].first == first &&
                                   w->kept[slot].group == of->group))
    slot++;
  if (slot == w->args->kept) {
    slot = w->oldest;
    w->oldest = slot + 1 < w->args->kept ? slot + 1 : 0;
    w->kept[slot] = (struct kept){offset, first, of->group};
    pack_padded(w, of, offset, first, w->rows + slot * floats);
  }
  return (const kiln_simd_f32 *)(w->rows + slot * floats) +
         (map->shift - lowest_read(map)) * w->pitch;
}

/* Rows of taps are packed in this order, with all of a filter's phases. */
static inline int64_t whole_row_index(const worker *w, const line *of, const taps_row *row) {
  int64_t index = 0;
  for (int i = KILN_CONV_RANK - 1; i > 0; i--) {
    const kiln_conv_axis *axis = &w->geometry->axis[i].is;
    index = index * axis->filter + of->map[i].first_tap + row->at[i] * axis->tap_step;
  }
  return index * w->geometry->window_channels.size + row->channel;
}

/* Where a row of the whole filter starts in w or dw, for the first group. */
static int64_t filter_offset(const worker *w, int role, int64_t column, int64_t index) {
  const kiln_conv_strides *strides = &w->geometry->strides[role];
  int64_t offset = column * strides->channel +
                   peel(&index, w->geometry->window_channels.size) * strides->tap_channel;
  for (int i = 1; i < KILN_CONV_RANK; i++)
    offset += peel(&index, w->geometry->axis[i].is.filter) * strides->spatial[i];
  return offset;
}

static void pack_filters(const worker *w, const line *of) {
  const int64_t across = w->geometry->axis[0].is.filter;
  for (int64_t index = 0; index * across < w->args->taps; index++)
    pack_row(w, of, B, filter_offset(w, B, of->column, index), across,
             w->geometry->strides[B].spatial[0], w->filters + index * across * w->args->width);
}

static void add_row(const worker *w, const line *of, const kiln_simd_f32 *windows,
                    const kiln_simd_f32 *filters, bool accumulates) {
  const int64_t pitch = w->pitch, step = of->map[0].position_step * pitch,
                reach = of->map[0].tap_reach * pitch;
  const int64_t tap_step = w->geometry->axis[0].is.tap_step * pitch, taps = of->map[0].taps;
  const int64_t vectors = kiln_ceil_div(of->groups, LANES);
  for (int64_t p = 0; p < of->count; p += TOGETHER) {
    for (int64_t v = 0; v < vectors; v++) {
      kiln_simd_f32 *to = (kiln_simd_f32 *)w->line + p * pitch + v, acc[TOGETHER];
      KILN_FOR (i, TOGETHER)
        acc[i] = accumulates ? to[i * pitch] : (kiln_simd_f32){0};
      KILN_NO_UNROLL
      for (int64_t t = 0; t < taps; t++)
        KILN_FOR (i, TOGETHER)
          acc[i] += windows[(p + i) * step + t * reach + v] * filters[t * tap_step + v];
      KILN_FOR (i, TOGETHER)
        to[i * pitch] = acc[i];
    }
  }
}

static void accumulate_line(worker *w, const line *of) {
  const int64_t across = w->geometry->axis[0].is.filter;
  bool accumulates = false;
  EACH_ROW (row, w, of) {
    const kiln_simd_f32 *windows = of->map[0].taps > 0 ? windows_of(w, of, &row) : NULL;
    if (!windows)
      continue;
    const int64_t tap = whole_row_index(w, of, &row) * across + of->map[0].first_tap;
    add_row(w, of, windows, (const kiln_simd_f32 *)w->filters + tap * w->pitch, accumulates);
    accumulates = true;
  }
  if (!accumulates)
    __builtin_memset(w->line, 0, (size_t)(of->count * w->args->width) * sizeof(float));
}

/* Lines go along H first, so that most of their rows are already packed. Leaves the rest. */
static gemm_batch next_line(const worker *w, int64_t *item, int64_t *across) {
  const bool phased = w->args->conv.direction == KILN_CONV_DATA;
  const conv_axis *axis = w->geometry->axis;
  gemm_batch batch = {0};
  batch.at[LINE_H] = peel(item, phased ? axis[1].is.in : axis[1].is.out);
  batch.at[LINE_PHASE] = peel(item, axis[0].is.phases);
  *across = peel(item, w->args->lines_across);
  batch.at[LINE_D] = peel(item, phased ? axis[2].is.in : axis[2].is.out);
  return batch;
}

void KILN_FRAME(depthwise_forward)(const depthwise_args *args, const kiln_team *team,
                                   epilogue_loop *epilogue) {
  worker w = worker_of(args, team);
  const kiln_span mine = kiln_team_part(team, args->conv.gemm.items);
  int64_t packed = -1;
  for (int64_t item = mine.begin, across = 0; item < mine.end; item++) {
    int64_t rest = item;
    gemm_batch batch = next_line(&w, &rest, &across);
    const int64_t filters = peel(&rest, args->columns * args->blocks);
    batch.at[LINE_COLUMN] = filters % args->columns;
    batch.at[LINE_IMAGE] = rest;
    const line now = line_at(&w, filters / args->columns, &batch, across);
    if (now.count <= 0)
      continue;
    if (filters != packed)
      pack_filters(&w, &now);
    packed = filters;
    accumulate_line(&w, &now);
    KILN_FRAME(gemm_store)(&args->conv.gemm, NULL, epilogue,
                           &(region){batch, {now.first, now.group}, {now.count, now.groups}},
                           (const char *)w.line, args->width);
  }
}

/* The line holds dy. */
static void add_gradients(const worker *w, const line *of, const kiln_simd_f32 *windows,
                          kiln_simd_f32 *acc) {
  const int64_t pitch = w->pitch, step = of->map[0].position_step * pitch;
  for (int64_t t = 0; t < of->map[0].taps; t++) {
    for (int64_t v = 0; v * LANES < of->groups; v++) {
      const kiln_simd_f32 *x = windows + t * of->map[0].tap_reach * pitch + v,
                          *dy = (const kiln_simd_f32 *)w->line + v;
      kiln_simd_f32 parts[TOGETHER] = {{0}};
      int64_t p = 0;
      KILN_NO_UNROLL
      for (; p + TOGETHER <= of->count; p += TOGETHER)
        KILN_FOR (i, TOGETHER)
          parts[i] += x[(p + i) * step] * dy[(p + i) * pitch];
      KILN_NO_UNROLL
      for (; p < of->count; p++)
        parts[0] += x[p * step] * dy[p * pitch];
      KILN_FOR (i, TOGETHER - 1)
        parts[0] += parts[i + 1];
      acc[t * pitch + v] += parts[0];
    }
  }
}

/* Leaves the sums of some lines in w->filters. */
static void accumulate_lines(worker *w, int64_t filters, kiln_span run) {
  kiln_simd_f32 *acc = (kiln_simd_f32 *)w->filters;
  const depthwise_args *args = w->args;
  const kiln_conv_strides *dy = &w->geometry->strides[B];
  __builtin_memset(acc, 0, (size_t)(args->taps * args->width) * sizeof(float));
  for (int64_t item = run.begin, across = 0; item < run.end; item++) {
    int64_t image = item;
    gemm_batch batch = next_line(w, &image, &across);
    batch.at[LINE_COLUMN] = filters % args->columns;
    batch.at[LINE_IMAGE] = image;
    const line now = line_at(w, filters / args->columns, &batch, across);
    const int64_t offset = image * dy->image + now.column * dy->channel +
                           now.first * dy->spatial[0] + now.position[1] * dy->spatial[1] +
                           now.position[2] * dy->spatial[2];
    pack_row(w, &now, B, offset, now.count, dy->spatial[0], w->line);
    EACH_ROW (row, w, &now) {
      const kiln_simd_f32 *windows = windows_of(w, &now, &row);
      if (windows)
        add_gradients(w, &now, windows, acc + row.index * now.map[0].taps * w->pitch);
    }
  }
}

static void total_part(worker *w, int64_t filters, kiln_span part, double *totals) {
  for (int64_t first = part.begin; first < part.end; first += RUN_LINES) {
    accumulate_lines(w, filters, (kiln_span){first, kiln_min(first + RUN_LINES, part.end)});
    kiln_add_to_totals(totals, w->filters, w->args->taps * w->args->width, first == part.begin);
  }
}

/* Adds one tap's parts in order, for a block of groups. */
static void store_tap(const worker *w, const double *totals, int64_t filters, int64_t tap) {
  const depthwise_args *args = w->args;
  const gemm_data *data = &args->conv.gemm.data;
  const kiln_conv_strides *dw = &w->geometry->strides[D];
  const int64_t group = filters / args->columns * args->width,
                groups = kiln_min(args->width, args->groups - group);
  double sums[MOST_GROUPS];
  __builtin_memset(sums, 0, (size_t)groups * sizeof *sums);
  for (int64_t part = 0; part < args->parts; part++)
    KILN_SIMD_FOR (i, groups)
      sums[i] += totals[((filters * args->parts + part) * args->taps + tap) * args->width + i];
  const int64_t along = peel(&tap, w->geometry->axis[0].is.filter);
  const int64_t offset = filter_offset(w, D, filters % args->columns, tap) +
                         along * dw->spatial[0] + group * dw->group;
  const gemm_tensor *to = &data->tensor[D];
  kiln_write_run(to->data + offset * kiln_type_size(to->type), to->type, dw->group, sums, KILN_F64,
                 groups);
}

void KILN_FRAME(depthwise_weight)(const depthwise_args *args, const kiln_team *team) {
  worker w = worker_of(args, team);
  double *totals = (double *)((float *)args->conv.gemm.workspace + args->totals_at);
  const int64_t filters = args->blocks * args->columns, lines = args->conv.gemm.items / filters;
  const kiln_span mine = kiln_team_part(team, filters * args->parts);
  for (int64_t job = mine.begin; job < mine.end; job++) {
    total_part(&w, job / args->parts, kiln_part_of(lines, job % args->parts, args->parts),
               totals + job * args->taps * args->width);
  }
  team->barrier();
  const kiln_span taps = kiln_team_part(team, filters * args->taps);
  for (int64_t tap = taps.begin; tap < taps.end; tap++)
    store_tap(&w, totals, tap / args->taps, tap % args->taps);
}
