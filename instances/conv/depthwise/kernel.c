/* Depthwise forward and backward data. A block keeps its channels' filters in shared memory, and
 * each thread sums one strip at a time in its registers. */
#include "conv/depthwise/strips.h"
#include "gemm/formula.h"

/* Taps x lanes x VECTOR. Those that the phase lacks stay unwritten. */
static inline void load_filters(const depthwise_args *args, const work_tile *of, type_t *filters) {
  const int width = (int)args->lanes.size * VECTOR;
  const int count = args->rows * (int)args->geometry.axis[0].taps.size * width;
  KILN_NO_UNROLL
  for (int i = kiln_thread(); i < count; i += KILN_THREADS) {
    kiln_index lane = kiln_div(i, VECTOR);
    const taps_row tap = row_at(args, kiln_divmod(&lane, args->lanes), args->geometry.axis[0].taps);
    const kiln_index channel = of->first_channel + lane * VECTOR + kiln_mod(i, VECTOR);
    bool exists = channel < (kiln_index)args->channels;
    KILN_FOR (axis, SPATIAL)
      exists &= tap.at[axis] < (kiln_index)of->in.axis[axis].taps;
    if (exists)
      filters[i] =
          ((const type_t *)args->data.tensor[B]
               .data)[channel_offset(args, B, channel) + tap_offset(args, &of->in, B, &tap)];
  }
}

/* `filters` is at the thread's lane of the row's first tap. */
KILN_GLUE void add_row(const kiln_vector covered[COVERED], const type_t *filters, int pitch,
                       int taps, float acc[STRIP][VECTOR]) {
  float values[COVERED][VECTOR];
  KILN_FOR (i, COVERED)
    kiln_vector_decode(TYPE, covered[i], values[i], VECTOR);
  KILN_FOR (t, TAPS) {
    if (t > 0 && t >= taps)
      continue;
    float weights[VECTOR];
    kiln_load_values(TYPE, filters + t * pitch, weights, VECTOR);
    KILN_FOR (s, STRIP)
      KILN_FOR (v, VECTOR)
        acc[s][v] += values[s * STEP + t][v] * weights[v];
  }
}

KILN_GLUE void sum_strip(const depthwise_args *args, const places *in, const type_t *from,
                         const strip *of, const type_t *filters, float acc[STRIP][VECTOR]) {
  const conv_geometry *geometry = &args->geometry;
  const int pitch = (int)args->lanes.size * VECTOR, most = (int)geometry->axis[0].taps.size;
  const kiln_index channels = (kiln_index)geometry->window_channels.size;
  taps_row row = {0};
  KILN_NO_UNROLL
  for (int r = 0; r < args->rows; r++, filters += most * pitch) {
    const bool exists = !PHASED || (row.at[1] < (kiln_index)in->axis[1].taps &&
                                    row.at[2] < (kiln_index)in->axis[2].taps);
    KILN_NO_UNROLL
    for (row.at[0] = 0; exists && row.at[0] < (kiln_index)in->axis[0].taps; row.at[0] += TAPS) {
      kiln_vector covered[COVERED];
      if (read_row(args, in, from, of, &row, covered))
        add_row(covered, filters + row.at[0] * pitch, pitch, (int)(in->axis[0].taps - row.at[0]),
                acc);
    }
    const bool next_tap = VECTOR > 1 || ++row.channel == channels;
    const bool next_plane = next_tap && ++row.at[1] == (kiln_index)geometry->axis[1].taps.size;
    row.channel = next_tap ? 0 : row.channel;
    row.at[1] = next_plane ? 0 : row.at[1];
    row.at[2] += next_plane;
  }
}

static inline float read_value(const gemm_tensor *tensor, kiln_index offset) {
  return tensor->type == KILN_F32
             ? ((const float *)tensor->data)[offset]
             : widen_half(tensor->type, kiln_load_bits(tensor->data, 2, offset));
}

KILN_GLUE void apply_epilogue(const depthwise_args *args, const places *in, const strip *of,
                              kiln_index channel, const float bias[VECTOR],
                              float acc[STRIP][VECTOR]) {
  KILN_FOR (s, STRIP) {
    KILN_FOR (v, VECTOR) {
      float inputs[INPUTS] = {PHASED ? acc[s][v] : acc[s][v] + bias[v]};
      KILN_FOR (t, EXTRA_INPUTS) {
        const int role = KILN_GEMM_OPERAND + t;
        if (has_position(args, in, of, s))
          inputs[1 + t] = read_value(&args->data.tensor[role],
                                     strip_place(args, in, role, of).offset +
                                         channel_offset(args, role, channel + v) +
                                         s * (kiln_index)args->geometry.strides[role].spatial[0]);
      }
      acc[s][v] = epilogue_f32(args->data.scalar, inputs);
    }
  }
}

KILN_GLUE void store_strip(const depthwise_args *args, const places *in, const strip *of, d_t *to,
                           float acc[STRIP][VECTOR]) {
  const kiln_index step = (kiln_index)(args->geometry.strides[D].spatial[0] *
                                       (PHASED ? args->geometry.axis[0].is.stride : 1));
  if (VECTOR == 1 && args->whole_strips && has_position(args, in, of, STRIP - 1)) {
    float along[STRIP];
    KILN_FOR (s, STRIP)
      along[s] = acc[s][0];
    kiln_store_values(D_TYPE, to, along, STRIP);
    return;
  }
  KILN_FOR (s, STRIP)
    if (has_position(args, in, of, s))
      kiln_store_values(D_TYPE, to + s * step, acc[s], VECTOR);
}

KILN_GLUE void sweep(const depthwise_args *args, const work_tile *of, thread_coord mine,
                     const type_t *filters) {
  const gemm_tensor *tensor = args->data.tensor;
  const kiln_index channel = of->first_channel + mine.lane * VECTOR;
  if (mine.row > 0 || channel >= (kiln_index)args->channels)
    return;
  const type_t *from = (const type_t *)tensor[A].data + channel_offset(args, A, channel);
  d_t *to = (d_t *)tensor[D].data + channel_offset(args, D, channel);
  /* Adding a negative zero changes nothing. */
  float bias[VECTOR];
  KILN_FOR (v, VECTOR)
    bias[v] = !PHASED && tensor[C].data
                  ? read_value(&tensor[C], channel_offset(args, C, channel + v))
                  : -0.0F;
  EACH_STRIP (index, args, of, mine) {
    const strip now = strip_at(args, index);
    const kiln_place place = strip_place(args, &of->in, D, &now);
    if (!place.valid)
      continue;
    float acc[STRIP][VECTOR] = {{0}};
    sum_strip(args, &of->in, from, &now, filters + mine.lane * VECTOR, acc);
    apply_epilogue(args, &of->in, &now, channel, bias, acc);
    store_strip(args, &of->in, &now, to + place.offset, acc);
  }
}

KILN_KERNEL(run, depthwise_args) {
  KILN_DYNAMIC_SHARED(shared);
  kiln_await_launch();
  EACH_WORK_TILE (index, args) {
    const work_tile now = work_tile_at(args, index);
    load_filters(args, &now, (type_t *)shared);
    kiln_sync();
    sweep(args, &now, this_thread(args), (const type_t *)shared);
    kiln_sync();
  }
}
