/* gemm/places.h for a convolution: from a coordinate of its implicit GEMM to an element. The
 * including file defines DIRECTION. */
#ifndef KILN_CONV_PLACES_H
#define KILN_CONV_PLACES_H

#include "conv/geometry.h"
#include "gemm/args.h"

enum {
  PHASED = (int)DIRECTION == KILN_CONV_DATA,
  OVER_POSITIONS = (int)DIRECTION == KILN_CONV_WEIGHT
};

/* A tuned GPU instance is built for so many axes, and takes only phases that are tabled. */
#ifdef CONV_AXES
enum { SPATIAL = CONV_AXES, ALL_TABLED = true };
#else
enum { SPATIAL = KILN_CONV_RANK, ALL_TABLED = false };
#endif

typedef struct places {
  const conv_geometry *geometry;
  int64_t group;
  axis_map axis[SPATIAL];
} places;

/* Returns the remainder, and leaves the quotient. */
static inline kiln_index peel(kiln_index *index, kiln_extent by) {
  const kiln_index whole = *index;
  *index = kiln_divide(whole, by);
  return whole - *index * (kiln_index)by.size;
}

static inline places places_of(const gemm_data *data, const void *geometry,
                               const gemm_batch *batch) {
  (void)data;
  places of = {.geometry = geometry, .group = batch->at[1]};
  kiln_index phases = batch->at[0];
  KILN_FOR (i, SPATIAL) {
    const conv_axis *axis = &of.geometry->axis[i];
    const kiln_index phase = PHASED ? peel(&phases, axis->phases) : 0;
    of.axis[i] =
        ALL_TABLED || phase < TABLED_PHASES ? axis->maps[phase] : phase_map(&axis->is, phase);
  }
  return of;
}

typedef struct position {
  kiln_index at[SPATIAL], image;
} position;

typedef struct tap {
  kiln_index channel, at[SPATIAL];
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
  KILN_FOR (i, SPATIAL - 1)
    found.at[i] = peel(&index, of->geometry->axis[i].taps);
  found.at[SPATIAL - 1] = index;
  return found;
}

/* Unsigned, since the offset of a place that is not valid may wrap around. */
static inline kiln_uindex times(int64_t index, int64_t stride) {
  return (kiln_uindex)index * (kiln_uindex)stride;
}

/* In the whole filter. A phase with fewer taps than the most has some past its end. */
static inline kiln_uindex filter_index(const places *of, int axis, const tap *at) {
  return PHASED ? (kiln_uindex)of->axis[axis].first_tap +
                      times(at->at[axis], of->geometry->axis[axis].is.tap_step)
                : (kiln_uindex)at->at[axis];
}

static inline bool has_tap(const places *of, int axis, const tap *at) {
  return !PHASED || filter_index(of, axis, at) < (kiln_uindex)of->geometry->axis[axis].is.filter;
}

static inline int64_t window_index(const places *of, int axis, const position *from,
                                   const tap *by) {
  const axis_map *map = &of->axis[axis];
  return from->at[axis] * map->position_step + by->at[axis] * map->tap_reach + map->shift;
}

/* The position's part and the tap's stay apart, so that each is worked out once for many loads. */
static inline kiln_place in_window(const places *of, const position *from, const tap *by) {
  const kiln_conv_strides *strides = &of->geometry->strides[A];
  kiln_uindex start = times(of->group, strides->group) + times(from->image, strides->image);
  kiln_uindex reach = times(by->channel, strides->channel);
  bool valid = true;
  KILN_FOR (i, SPATIAL) {
    const axis_map *map = &of->axis[i];
    const kiln_uindex corner = times(from->at[i], map->position_step) + (kiln_uindex)map->shift;
    const kiln_uindex within = times(by->at[i], map->tap_reach);
    start += corner * (kiln_uindex)strides->spatial[i];
    reach += within * (kiln_uindex)strides->spatial[i];
    valid &= corner + within < (kiln_uindex)map->size;
    valid &= has_tap(of, i, by);
  }
  return (kiln_place){(kiln_index)(start + reach), valid};
}

static inline kiln_place in_filter(const places *of, int role, const tap *at, kiln_index channel) {
  const kiln_conv_strides *strides = &of->geometry->strides[role];
  kiln_uindex offset = times(of->group, strides->group) + times(at->channel, strides->tap_channel);
  bool valid = true;
  KILN_FOR (i, SPATIAL) {
    offset += filter_index(of, i, at) * (kiln_uindex)strides->spatial[i];
    valid &= has_tap(of, i, at);
  }
  return (kiln_place){(kiln_index)(offset + times(channel, strides->channel)), valid};
}

/* A phase with fewer positions than the most has some past dx's end. */
static inline kiln_place in_image(const places *of, int role, const position *at,
                                  kiln_index channel) {
  const kiln_conv_strides *strides = &of->geometry->strides[role];
  kiln_uindex offset = times(of->group, strides->group) + times(at->image, strides->image);
  bool valid = true;
  KILN_FOR (i, SPATIAL) {
    /* NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): only backward data reads it */
    const kiln_conv_axis *axis = &of->geometry->axis[i].is;
    const kiln_uindex index = PHASED
                                  ? times(at->at[i], axis->stride) + (kiln_uindex)of->axis[i].phase
                                  : (kiln_uindex)at->at[i];
    offset += index * (kiln_uindex)strides->spatial[i];
    valid &= !PHASED || index < (kiln_uindex)axis->in;
  }
  return (kiln_place){(kiln_index)(offset + times(channel, strides->channel)), valid};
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
