/* From an implicit GEMM's indices to a convolution's elements. kiln/ops/conv.h has the terms.
 *
 * The CPU locates only the corner of each piece that it packs, so the direction is read at run
 * time, and one frame serves all three. */
#ifndef KILN_CONV_CPU_INDEXING_H
#define KILN_CONV_CPU_INDEXING_H

#include "conv/cpu/args.h"

/* One product of the batch: a group, and in backward data a phase along each axis. */
typedef struct conv_product {
  const conv_geometry *geometry;
  kiln_conv_direction direction;
  int axes;
  int64_t group;
  axis_map map[KILN_CONV_RANK];
} conv_product;

#define EACH_AXIS(i, product)                                                                      \
  KILN_FOR (i, KILN_CONV_RANK)                                                                     \
    if ((i) == 0 || (i) < (product)->axes)

/* Returns the index's fastest coordinate, and leaves the rest. */
static inline int64_t peel_extent(int64_t *index, kiln_extent extent) {
  int64_t coordinate = *index;
  *index = kiln_divmod(&coordinate, extent);
  return coordinate;
}

static inline axis_map map_of_phase(const conv_axis *axis, int64_t phase) {
  return phase < TABLED_PHASES ? axis->maps[phase] : phase_map(&axis->is, phase);
}

static inline conv_product product_of(const conv_args *args, const gemm_batch *batch) {
  conv_product of = {&args->geometry, args->direction, args->axes, .group = batch->at[1]};
  int64_t phases = batch->at[0];
  EACH_AXIS (i, &of) {
    const conv_axis *axis = &args->geometry.axis[i];
    of.map[i] = map_of_phase(axis, phases ? peel_extent(&phases, axis->phases) : 0);
  }
  return of;
}

/* A coordinate in a tensor, but for its group and its channel along N. */
typedef struct conv_coord {
  int64_t spatial[KILN_CONV_RANK], image, tap_channel;
  bool valid; /* it is neither padding, nor past a phase's end */
} conv_coord;

static inline kiln_place place_of(const conv_product *of, int role, const conv_coord *at,
                                  int64_t channel) {
  const kiln_conv_strides *strides = &of->geometry->strides[role];
  int64_t offset = of->group * strides->group + channel * strides->channel +
                   at->image * strides->image + at->tap_channel * strides->tap_channel;
  EACH_AXIS (i, of)
    offset += at->spatial[i] * strides->spatial[i];
  return (kiln_place){offset, at->valid};
}

/* A tap, in w or dw. */
static inline conv_coord filter_coord(const conv_product *of, int64_t tap) {
  conv_coord at = {.tap_channel = peel_extent(&tap, of->geometry->window_channels), .valid = true};
  EACH_AXIS (i, of) {
    const conv_axis *axis = &of->geometry->axis[i];
    at.spatial[i] = of->map[i].first_tap + peel_extent(&tap, axis->taps) * axis->is.tap_step;
    at.valid &= at.spatial[i] < axis->is.filter;
  }
  return at;
}

/* A position, in y, dy or dx. A phase of dx has positions that are a stride apart. */
static inline conv_coord image_coord(const conv_product *of, int64_t position) {
  conv_coord at = {.valid = true};
  EACH_AXIS (i, of) {
    const conv_axis *axis = &of->geometry->axis[i];
    at.spatial[i] = peel_extent(&position, axis->positions);
    if (of->direction == KILN_CONV_DATA) {
      at.spatial[i] = of->map[i].phase + at.spatial[i] * axis->is.stride;
      at.valid &= at.spatial[i] < axis->is.in;
    }
  }
  at.image = position;
  return at;
}

/* What a position reads for a tap, in the windows' tensor. */
static inline kiln_place window_place(const conv_product *of, int64_t position, int64_t tap) {
  const int64_t channel = peel_extent(&tap, of->geometry->window_channels);
  conv_coord at = {.valid = true};
  EACH_AXIS (i, of) {
    const conv_axis *axis = &of->geometry->axis[i];
    const axis_map *map = &of->map[i];
    const int64_t along = peel_extent(&tap, axis->taps);
    const int64_t read = peel_extent(&position, axis->positions) * map->position_step +
                         along * map->tap_reach + map->shift;
    const bool inside = along < map->taps && read >= 0 && read < map->size;
    at.spatial[i] = inside ? read : 0;
    at.valid &= inside;
  }
  at.image = position;
  return place_of(of, A, &at, channel);
}

#endif
