/* gemm/places.h for a convolution: from a coordinate of its implicit GEMM to an element. The
 * including file defines DIRECTION. */
#ifndef KILN_CONV_PLACES_H
#define KILN_CONV_PLACES_H

#include "conv/geometry.h"
#include "gemm/args.h"

enum {
  SPATIAL = KILN_CONV_RANK,
  PHASED = (int)DIRECTION == KILN_CONV_DATA,
  OVER_POSITIONS = (int)DIRECTION == KILN_CONV_WEIGHT
};

typedef struct places {
  const conv_geometry *geometry;
  int64_t group;
  axis_map axis[SPATIAL];
} places;

/* Returns the remainder, and leaves the quotient. */
static inline kiln_index peel(kiln_index *index, kiln_extent by) {
  const kiln_index whole = *index;
  *index = kiln_divide(whole, by);
  return whole - *index * by.size;
}

static inline places places_of(const gemm_data *data, const void *geometry,
                               const gemm_batch *batch) {
  (void)data;
  places of = {.geometry = geometry, .group = batch->at[1]};
  kiln_index phases = batch->at[0];
  KILN_FOR (i, SPATIAL) {
    const conv_axis *axis = &of.geometry->axis[i];
    of.axis[i] = PHASED ? phase_map(&axis->is, peel(&phases, axis->phases)) : window_map(&axis->is);
  }
  return of;
}

typedef struct position {
  int64_t at[SPATIAL], image;
} position;

typedef struct tap {
  int64_t channel, at[SPATIAL];
} tap;

static inline position position_at(const places *of, kiln_index index) {
  position found;
  KILN_FOR (i, SPATIAL)
    found.at[i] = peel(&index, of->geometry->axis[i].positions);
  found.image = index;
  return found;
}

static inline tap tap_at(const places *of, kiln_index index) {
  tap found = {.channel = peel(&index, of->geometry->window_channels)};
  KILN_FOR (i, SPATIAL)
    found.at[i] = peel(&index, of->geometry->axis[i].taps);
  return found;
}

/* In the whole filter. A phase with fewer taps than the most has some past its end. */
static inline int64_t filter_index(const places *of, int axis, const tap *at) {
  return PHASED ? of->axis[axis].first_tap + at->at[axis] * of->geometry->axis[axis].is.tap_step
                : at->at[axis];
}

static inline int64_t window_index(const places *of, int axis, const position *from,
                                   const tap *by) {
  const axis_map *map = &of->axis[axis];
  return from->at[axis] * map->position_step + by->at[axis] * map->tap_reach + map->shift;
}

static inline kiln_place in_window(const places *of, const position *from, const tap *by) {
  const kiln_conv_strides *strides = &of->geometry->strides[A];
  kiln_place place = {of->group * strides->group + from->image * strides->image +
                          by->channel * strides->channel,
                      true};
  KILN_FOR (i, SPATIAL) {
    const int64_t index = window_index(of, i, from, by);
    place.valid &= index >= 0 && index < of->axis[i].size &&
                   filter_index(of, i, by) < of->geometry->axis[i].is.filter;
    place.offset += (place.valid ? index : 0) * strides->spatial[i];
  }
  return place;
}

static inline kiln_place in_filter(const places *of, int role, const tap *at, int64_t channel) {
  const kiln_conv_strides *strides = &of->geometry->strides[role];
  kiln_place place = {of->group * strides->group + at->channel * strides->tap_channel +
                          channel * strides->channel,
                      true};
  KILN_FOR (i, SPATIAL) {
    const int64_t index = filter_index(of, i, at);
    place.valid &= index < of->geometry->axis[i].is.filter;
    place.offset += (place.valid ? index : 0) * strides->spatial[i];
  }
  return place;
}

/* A phase with fewer positions than the most has some past dx's end. */
static inline kiln_place in_image(const places *of, int role, const position *at, int64_t channel) {
  const kiln_conv_strides *strides = &of->geometry->strides[role];
  kiln_place place = {
      of->group * strides->group + at->image * strides->image + channel * strides->channel, true};
  KILN_FOR (i, SPATIAL) {
    const kiln_conv_axis *axis = &of->geometry->axis[i].is;
    const int64_t index = PHASED ? at->at[i] * axis->stride + of->axis[i].phase : at->at[i];
    place.valid &= !PHASED || index < axis->in;
    place.offset += (place.valid ? index : 0) * strides->spatial[i];
  }
  return place;
}

/* The coordinate is within the product's sizes. Padding is not valid. */
static inline kiln_place place_in(const places *of, int role, kiln_index row, kiln_index column) {
  if (role == A) {
    const position from = position_at(of, OVER_POSITIONS ? column : row);
    const tap by = tap_at(of, OVER_POSITIONS ? row : column);
    return in_window(of, &from, &by);
  }
  const kiln_index merged = role == B ? column : row, channel = role == B ? row : column;
  if ((role == B) == OVER_POSITIONS) {
    const position at = position_at(of, merged);
    return in_image(of, role, &at, channel);
  }
  const tap at = tap_at(of, merged);
  return in_filter(of, role, &at, channel);
}

#endif
