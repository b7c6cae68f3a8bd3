/* Each tensor of a convolution as a matrix of the implicit GEMM, through a chain of
 * coordinate transforms. */
#ifndef KILN_CONV_PLACES_H
#define KILN_CONV_PLACES_H

#include "conv/product.h"

/* A tensor's axes are a channel, the spatial ones, and then the images or the other channel. */
enum { CHANNEL, FIRST_SPATIAL, LAST = FIRST_SPATIAL + SPATIAL };

static inline kiln_layout layout_of(const places *of, int role, int64_t first, int64_t last) {
  kiln_layout layout = {.shape = kiln_flat(LAST + 1)};
  KILN_FOR (i, SPATIAL)
    layout.stride[FIRST_SPATIAL + i] = (kiln_index)of->geometry->strides[role].spatial[i];
  layout.stride[CHANNEL] = (kiln_index)first;
  layout.stride[LAST] = (kiln_index)last;
  return layout;
}

/* Every `step`th coordinate from `first` on, of which some may be past the axis's end. */
KILN_GLUE int every(kiln_view *view, int axis, int64_t step, int64_t first, kiln_extent count) {
  const kiln_index size = (kiln_index)count.size;
  const int frame = kiln_reframe(view, axis, (kiln_index)first, size * (kiln_index)step);
  return kiln_embed(view, frame, kiln_layout_of(kiln_int(size), kiln_int((kiln_index)step)));
}

/* Each spatial axis is padded, and then becomes a position and a tap. A phase's taps go down dy,
 * and it may have fewer than the most. */
static inline kiln_place in_windows(const places *of, kiln_index position, kiln_index tap) {
  const conv_geometry *geometry = of->geometry;
  kiln_layout layout = layout_of(of, A, geometry->strides[A].channel, geometry->strides[A].image);
  layout.shape.at[CHANNEL] = (kiln_index)geometry->window_channels.size;
  KILN_FOR (i, SPATIAL)
    layout.shape.at[FIRST_SPATIAL + i] = (kiln_index)of->axis[i].size;
  kiln_view view = kiln_view_of(layout);
  kiln_tuple positions = kiln_flat(SPATIAL + 1), taps = positions;
  positions.at[SPATIAL] = LAST;
  taps.at[0] = CHANNEL;
  kiln_set_extent(&view, CHANNEL, geometry->window_channels);
  KILN_FOR (i, SPATIAL) {
    const conv_axis *axis = &geometry->axis[i];
    const axis_map *map = &of->axis[i];
    const kiln_tuple shape = KILN_TUPLE((kiln_index)axis->positions.size, (kiln_index)map->taps);
    const kiln_tuple steps = KILN_TUPLE(PHASED ? 1 : (kiln_index)map->position_step, reach_of(map));
    const kiln_index span = shape.at[0] * steps.at[0] + shape.at[1] * steps.at[1];
    const int padded = kiln_reframe(&view, FIRST_SPATIAL + i, lowest_of(map), span);
    const int along = kiln_embed(&view, padded, kiln_layout_of(shape, steps));
    const int within =
        PHASED ? kiln_reframe(&view, kiln_flip(&view, along + 1), 0, (kiln_index)axis->taps.size)
               : along + 1;
    kiln_set_extent(&view, along, axis->positions);
    kiln_set_extent(&view, within, axis->taps);
    positions.at[i] = along, taps.at[1 + i] = within;
  }
  kiln_merge(&view, positions);
  kiln_merge(&view, taps);
  return kiln_through_view(&view, KILN_TUPLE(position, tap));
}

/* A phase has every so manyth tap. */
static inline kiln_place in_filters(const places *of, int role, kiln_index channel,
                                    kiln_index tap) {
  const conv_geometry *geometry = of->geometry;
  const kiln_conv_strides *strides = &geometry->strides[role];
  kiln_layout layout = layout_of(of, role, strides->tap_channel, strides->channel);
  layout.shape.at[CHANNEL] = (kiln_index)geometry->window_channels.size;
  KILN_FOR (i, SPATIAL)
    layout.shape.at[FIRST_SPATIAL + i] = (kiln_index)geometry->axis[i].is.filter;
  kiln_view view = kiln_view_of(layout);
  kiln_tuple taps = kiln_flat(SPATIAL + 1);
  taps.at[0] = CHANNEL;
  kiln_set_extent(&view, CHANNEL, geometry->window_channels);
  KILN_FOR (i, SPATIAL) {
    const conv_axis *axis = &geometry->axis[i];
    const int within = PHASED ? every(&view, FIRST_SPATIAL + i, axis->is.tap_step,
                                      of->axis[i].first_tap, axis->taps)
                              : FIRST_SPATIAL + i;
    kiln_set_extent(&view, within, axis->taps);
    taps.at[1 + i] = within;
  }
  kiln_merge(&view, taps);
  return kiln_through_view(&view, KILN_TUPLE(channel, tap));
}

/* A phase has every so manyth position of dx. */
static inline kiln_place in_images(const places *of, int role, kiln_index channel,
                                   kiln_index position) {
  const conv_geometry *geometry = of->geometry;
  const kiln_conv_strides *strides = &geometry->strides[role];
  kiln_layout layout = layout_of(of, role, strides->channel, strides->image);
  KILN_FOR (i, SPATIAL)
    layout.shape.at[FIRST_SPATIAL + i] =
        (kiln_index)(PHASED ? geometry->axis[i].is.in : geometry->axis[i].positions.size);
  kiln_view view = kiln_view_of(layout);
  kiln_tuple positions = kiln_flat(SPATIAL + 1);
  positions.at[SPATIAL] = LAST;
  KILN_FOR (i, SPATIAL) {
    const conv_axis *axis = &geometry->axis[i];
    const int along = PHASED ? every(&view, FIRST_SPATIAL + i, axis->is.stride, of->axis[i].phase,
                                     axis->positions)
                             : FIRST_SPATIAL + i;
    kiln_set_extent(&view, along, axis->positions);
    positions.at[i] = along;
  }
  kiln_merge(&view, positions);
  return kiln_through_view(&view, KILN_TUPLE(channel, position));
}

/* The coordinate is within the product's sizes, so the views need no sizes for the images and for
 * N. Padding is not valid. */
static inline kiln_place place_in_group(const places *of, int role, kiln_index row,
                                        kiln_index column) {
  if (role == A)
    return in_windows(of, OVER_POSITIONS ? column : row, OVER_POSITIONS ? row : column);
  const kiln_index merged = role == B ? column : row, channel = role == B ? row : column;
  return (role == B) == OVER_POSITIONS ? in_images(of, role, channel, merged)
                                       : in_filters(of, role, channel, merged);
}

static inline kiln_index group_offset(const places *of, int role) {
  return of->group * (kiln_index)of->geometry->strides[role].group;
}

static inline kiln_place place_in(const places *of, int role, kiln_index row, kiln_index column) {
  const kiln_place place = place_in_group(of, role, row, column);
  return (kiln_place){place.offset + group_offset(of, role), place.valid};
}

#endif
