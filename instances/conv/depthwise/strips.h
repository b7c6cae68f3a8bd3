/* What both depthwise kernels do: find a thread's channels and strips, and read a row of windows.
 */
#ifndef KILN_CONV_DEPTHWISE_STRIPS_H
#define KILN_CONV_DEPTHWISE_STRIPS_H

#include "conv/depthwise/args.h"
#include "conv/product.h"
#include "kiln/device.h"
#include "kiln/kernel/vector.h"

/* The elements along the first axis that a strip's windows cover, for TAPS taps. */
enum { SIZE = sizeof(type_t), COVERED = (STRIP - 1) * STEP + TAPS };

typedef struct thread_coord {
  int lane, slot, row;
} thread_coord;

static inline thread_coord this_thread(const depthwise_args *args) {
  kiln_index fast = kiln_thread();
  kiln_index slow = kiln_divmod(&fast, args->lanes_first ? args->lanes : args->slots);
  const int row = (int)kiln_divmod(&slow, args->lanes_first ? args->slots : args->lanes);
  return args->lanes_first ? (thread_coord){(int)fast, (int)slow, row}
                           : (thread_coord){(int)slow, (int)fast, row};
}

typedef struct work_tile {
  places in;
  kiln_index first_channel, part;
} work_tile;

static inline work_tile work_tile_at(const depthwise_args *args, kiln_index index) {
  gemm_batch batch = {.at = {kiln_divmod(&index, args->channel_blocks)}};
  const kiln_index part = kiln_divmod(&batch.at[0], args->phases);
  return (work_tile){places_of(&args->data, &args->geometry, &batch),
                     index * (kiln_index)args->lanes.size * VECTOR, part};
}

#define EACH_WORK_TILE(index, args)                                                                \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index index = kiln_block(); (index) < (kiln_index)(args)->work_tiles;                  \
       (index) += kiln_blocks())

#define EACH_STRIP(index, args, of, mine)                                                          \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index index = (of)->part * (kiln_index)(args)->slots.size + (mine).slot;               \
       (index) < (kiln_index)(args)->strips;                                                       \
       (index) += (kiln_index)((args)->parts * (args)->slots.size))

/* The windows' tensor has only the channel's group. */
static inline kiln_index channel_offset(const depthwise_args *args, int role, kiln_index channel) {
  const kiln_conv_strides *strides = &args->geometry.strides[role];
  const kiln_index group = kiln_divmod(&channel, args->group_channels);
  return group * (kiln_index)strides->group +
         (role == A ? 0 : channel * (kiln_index)strides->channel);
}

typedef struct strip {
  kiln_index at[SPATIAL], image; /* of its first position */
} strip;

/* Neighbours go along the second axis, so that they share most rows of their windows. */
static inline strip strip_at(const depthwise_args *args, kiln_index index) {
  strip found = {.at[1] = index};
  found.at[0] = kiln_divmod(&found.at[1], args->geometry.axis[1].positions);
  found.at[2] = kiln_divmod(&found.at[0], args->line_strips);
  found.image = kiln_divmod(&found.at[2], args->geometry.axis[2].positions);
  found.at[0] *= STRIP;
  return found;
}

/* A row of taps: the first of them along each axis, and the windows' channel. */
typedef struct taps_row {
  kiln_index at[SPATIAL], channel;
} taps_row;

static inline taps_row row_at(const depthwise_args *args, kiln_index index, kiln_extent along) {
  taps_row found = {.at[0] = index};
  found.channel = kiln_divmod(&found.at[0], along);
  found.at[1] = kiln_divmod(&found.channel, args->geometry.window_channels);
  found.at[2] = kiln_divmod(&found.at[1], args->geometry.axis[1].taps);
  return found;
}

/* Taps count up the windows' tensor, and so in backward data down the filter. */
static inline kiln_index tap_offset(const depthwise_args *args, const places *in, int role,
                                    const taps_row *tap) {
  const kiln_conv_strides *strides = &args->geometry.strides[role];
  kiln_index offset = tap->channel * (kiln_index)strides->tap_channel;
  KILN_FOR (i, SPATIAL) {
    const axis_map *map = &in->axis[i];
    /* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): backward data reads it */
    const int64_t phased =
        map->first_tap + (map->taps - 1 - tap->at[i]) * args->geometry.axis[i].is.tap_step;
    offset += (PHASED ? (kiln_index)phased : tap->at[i]) * (kiln_index)strides->spatial[i];
  }
  return offset;
}

/* Where a strip starts in y, dy or dx. It is not valid past the end of a phase. */
static inline kiln_place strip_place(const depthwise_args *args, const places *in, int role,
                                     const strip *of) {
  const kiln_conv_strides *strides = &args->geometry.strides[role];
  kiln_place place = {of->image * (kiln_index)strides->image, true};
  KILN_FOR (i, SPATIAL) {
    /* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): backward data reads it */
    const kiln_conv_axis *axis = &args->geometry.axis[i].is;
    const kiln_index at =
        PHASED ? of->at[i] * (kiln_index)axis->stride + (kiln_index)in->axis[i].phase : of->at[i];
    place.offset += at * (kiln_index)strides->spatial[i];
    place.valid &= !PHASED || at < (kiln_index)axis->in;
  }
  return place;
}

static inline bool has_position(const depthwise_args *args, const places *in, const strip *of,
                                int position) {
  const kiln_conv_axis *axis = &args->geometry.axis[0].is;
  const kiln_index at = of->at[0] + position;
  return PHASED
             ? at * (kiln_index)axis->stride + (kiln_index)in->axis[0].phase < (kiln_index)axis->in
             : at < (kiln_index)axis->out;
}

/* Reads what a strip's windows cover in a row of taps, with zeros for the padding. Returns false,
 * having read nothing, if the whole row is padding. `from` is at the thread's channel. */
KILN_GLUE bool read_row(const depthwise_args *args, const places *in, const type_t *from,
                        const strip *of, const taps_row *row, kiln_vector covered[COVERED]) {
  const kiln_conv_strides *strides = &args->geometry.strides[A];
  kiln_index offset =
      of->image * (kiln_index)strides->image + row->channel * (kiln_index)strides->channel;
  kiln_index at[SPATIAL];
  bool inside = true;
  KILN_FOR (i, SPATIAL) {
    const axis_map *map = &in->axis[i];
    at[i] =
        of->at[i] * (kiln_index)map->position_step + row->at[i] * reach_of(map) + lowest_of(map);
    offset += at[i] * (kiln_index)strides->spatial[i];
    inside &= i == 0 || (kiln_uindex)at[i] < (kiln_uindex)map->size;
  }
  if (!inside)
    return false;
  /* With one tap, the covered elements are just the positions', whatever their step. */
  const kiln_index step = TAPS == 1 ? (kiln_index)in->axis[0].position_step : 1;
  KILN_FOR (i, COVERED) {
    covered[i] = (kiln_vector){0};
    if ((kiln_uindex)(at[0] + i * step) < (kiln_uindex)in->axis[0].size)
      covered[i] = kiln_vector_load(from + (offset + i * step * (kiln_index)strides->spatial[0]),
                                    VECTOR * SIZE);
  }
  return true;
}

#endif
