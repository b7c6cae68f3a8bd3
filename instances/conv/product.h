/* One product of a convolution's batch: a group, and in backward data a phase along each axis. */
#ifndef KILN_CONV_PRODUCT_H
#define KILN_CONV_PRODUCT_H

#include "conv/geometry.h"
#include "gemm/args.h"

enum {
  PHASED = (int)DIRECTION == KILN_CONV_DATA,
  OVER_POSITIONS = (int)DIRECTION == KILN_CONV_WEIGHT
};

/* A tuned GPU instance is built for so many axes, and cannot afford phase_map's divisions. */
#ifdef CONV_AXES
enum { SPATIAL = CONV_AXES, DIVIDES = false };
#else
enum { SPATIAL = KILN_CONV_RANK, DIVIDES = true };
#endif

typedef struct places {
  const conv_geometry *geometry;
  kiln_index group;
  axis_map axis[SPATIAL];
} places;

/* phase_map for a dilation of 1. */
static inline axis_map undilated_map(const conv_axis *axis, kiln_index phase) {
  kiln_index first = phase + (kiln_index)axis->is.pad;
  const kiln_index shift = kiln_divmod(&first, axis->stride);
  const kiln_index taps =
      kiln_divide((kiln_index)(axis->is.filter + axis->is.stride) - 1 - first, axis->stride);
  return (axis_map){axis->is.out, 1, -1, shift, taps, first, phase};
}

static inline places places_of(const gemm_data *data, const void *geometry,
                               const gemm_batch *batch) {
  (void)data;
  places of = {.geometry = geometry, .group = batch->at[1]};
  /* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): backward data reads it */
  kiln_index rest = batch->at[0];
  KILN_FOR (i, SPATIAL) {
    const conv_axis *axis = &of.geometry->axis[i];
    kiln_index phase = PHASED ? rest : 0;
    rest = kiln_divmod(&phase, axis->phases);
    of.axis[i] = phase < TABLED_PHASES ? axis->maps[phase]
                 : DIVIDES             ? phase_map(&axis->is, phase)
                                       : undilated_map(axis, phase);
  }
  /* NOLINTEND(clang-analyzer-deadcode.DeadStores) */
  return of;
}

/* An axis's taps as they go up the window's tensor: where the first is, and how far the next. */
static inline kiln_index lowest_of(const axis_map *map) {
  return (kiln_index)(PHASED ? lowest_read(map) : map->shift);
}

static inline kiln_index reach_of(const axis_map *map) {
  return (kiln_index)(PHASED ? -map->tap_reach : map->tap_reach);
}

#endif
