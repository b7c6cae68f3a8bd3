/* Packs a convolution's factors straight from its tensors. A piece of a factor that has
 * neighbouring positions of one row, and neighbouring channels of one tap, is a plain matrix.
 *
 * Pieces go in order along K, since packing one overwrites up to a vector of the next. */
#ifndef KILN_CONV_CPU_GATHER_H
#define KILN_CONV_CPU_GATHER_H

#include "conv/cpu/args.h"
#include "conv/places.h"
#include "gemm/cpu/frame.h"

typedef struct gathering {
  places in;
  const gemm_tensor *tensor;
  const kiln_conv_strides *strides;
  const packing *to;
} gathering;

/* A piece that is not valid is packed as zeros. `at` counts elements from the packing's start. */
static void pack_piece(const gathering *from, kiln_place place, lines piece, int64_t at) {
  packing to = *from->to;
  const int size = kiln_type_size(to.type);
  to.to += at * size;
  if (piece.count == 0 || piece.length == 0)
    return;
  piece.type = from->tensor->type;
  if (place.valid) {
    piece.first = from->tensor->data + place.offset * kiln_type_size(piece.type);
    KILN_FRAME(gemm_pack)(&to, &piece);
    return;
  }
  for (int64_t start = 0; start < piece.length; start += to.panel)
    for (int64_t line = 0; line < piece.count; line++)
      __builtin_memset(to.to + (start / to.panel * to.panel_pitch + line * to.pitch) * size, 0,
                       (size_t)(kiln_min(to.panel, kiln_round_up(piece.length - start,
                                                                 KILN_VECTOR_BYTES / size)) *
                                size));
}

static inline int64_t positions_left(const places *in, const position *at, int64_t most) {
  return kiln_min(most, in->geometry->axis[0].positions.size - at->at[0]);
}

static inline int64_t channels_left(const places *in, const tap *at, int64_t most) {
  return kiln_min(most, in->geometry->window_channels.size - at->channel);
}

/* Some positions of one row, with `channels` of one tap: the padding before, the rest, and the
 * padding after. `row` and `k` are the piece's place in the block. */
static void pack_window(const gathering *from, position start, const tap *by, int64_t positions,
                        int64_t channels, int64_t row, int64_t k) {
  const axis_map *map = &from->in.axis[0];
  const int64_t first = window_index(&from->in, 0, &start, by), step = map->position_step;
  const int64_t begin = first < 0 ? kiln_min(kiln_ceil_div(-first, step), positions) : 0;
  const bool all = first + (positions - 1) * step < map->size;
  const int64_t end =
      all ? positions : kiln_max(kiln_ceil_div(kiln_max(map->size - first, 0), step), begin);
  const int64_t edges[] = {0, begin, end, positions}, pitch = from->to->pitch;
  start.at[0] += begin;
  const kiln_place inside = in_window(&from->in, &start, by);
  for (int part = 0; part < 3; part++) {
    const int64_t count = edges[part + 1] - edges[part];
    const lines piece = {.count = count,
                         .length = channels,
                         .stride = count > 1 ? step * from->strides->spatial[0] : 0,
                         .step = from->strides->channel};
    pack_piece(from, (kiln_place){inside.offset, inside.valid && part == 1},
               OVER_POSITIONS ? turned(piece) : piece,
               row * pitch + k + edges[part] * (OVER_POSITIONS ? 1 : pitch));
  }
}

static void gather_windows(const gathering *from, kiln_span positions, kiln_span taps) {
  for (int64_t p = positions.begin, count = 0; p < positions.end; p += count) {
    const position start = position_at(&from->in, p);
    count = positions_left(&from->in, &start, positions.end - p);
    for (int64_t t = taps.begin, channels = 0; t < taps.end; t += channels) {
      const tap by = tap_at(&from->in, t);
      channels = channels_left(&from->in, &by, taps.end - t);
      const int64_t down = p - positions.begin, along = t - taps.begin;
      pack_window(from, start, &by, count, channels, OVER_POSITIONS ? along : down,
                  OVER_POSITIONS ? down : along);
    }
  }
}

/* The filters, or for backward weight dy. */
static void gather_channels(const gathering *from, kiln_span channels, kiln_span k) {
  for (int64_t at = k.begin, count = 0; at < k.end; at += count) {
    const position start = position_at(&from->in, at);
    const tap by = tap_at(&from->in, at);
    count = OVER_POSITIONS ? positions_left(&from->in, &start, k.end - at)
                           : channels_left(&from->in, &by, k.end - at);
    const lines piece = {.count = count,
                         .length = channels.end - channels.begin,
                         .stride = OVER_POSITIONS ? from->strides->spatial[0]
                                                  : from->strides->tap_channel,
                         .step = from->strides->channel};
    pack_piece(from, place_in(&from->in, B, channels.begin, at), piece,
               (at - k.begin) * from->to->pitch);
  }
}

static void gather(const cpu_args *args, const gemm_batch *batch, int role, kiln_span outer,
                   kiln_span k, const packing *to) {
  const conv_geometry *geometry = args->geometry;
  const gathering from = {places_of(&args->data, geometry, batch), &args->data.tensor[role],
                          &geometry->strides[role], to};
  if (role == B)
    gather_channels(&from, outer, k);
  else
    gather_windows(&from, OVER_POSITIONS ? k : outer, OVER_POSITIONS ? outer : k);
}

#endif
