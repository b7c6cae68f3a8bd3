/* Depthwise backward weight. A thread sums one row of taps over its strips, the block adds up its
 * slots, and a second kernel adds up the parts, all in a fixed order. */
#include "conv/depthwise/strips.h"

/* An odd pitch keeps the threads' writes in different banks. */
enum { THREAD_ACCUMULATORS = TAPS * VECTOR, THREAD_PITCH = THREAD_ACCUMULATORS | 1 };

KILN_GLUE void add_strip(const depthwise_args *args, const places *in, const strip *of,
                         const kiln_vector covered[COVERED], const type_t *dy,
                         float acc[TAPS][VECTOR]) {
  kiln_vector gradients[STRIP] = {{0}};
  KILN_FOR (s, STRIP)
    if (has_position(args, in, of, s))
      gradients[s] = kiln_vector_load(dy + s * (kiln_index)args->geometry.strides[B].spatial[0],
                                      VECTOR * SIZE);
  float values[COVERED][VECTOR];
  KILN_FOR (i, COVERED)
    kiln_vector_decode(TYPE, covered[i], values[i], VECTOR);
  KILN_FOR (s, STRIP) {
    /* A zero gradient would not do, since x may be infinite there. */
    if (s > 0 && !has_position(args, in, of, s))
      continue;
    float gradient[VECTOR];
    kiln_vector_decode(TYPE, gradients[s], gradient, VECTOR);
    KILN_FOR (t, TAPS)
      KILN_FOR (v, VECTOR)
        acc[t][v] += values[s * STEP + t][v] * gradient[v];
  }
}

static inline taps_row chunk_at(const depthwise_args *args, int row) {
  taps_row found = row_at(args, row, args->chunks);
  found.at[0] *= TAPS;
  return found;
}

KILN_GLUE void sum_strips(const depthwise_args *args, const work_tile *of, thread_coord mine,
                          float acc[TAPS][VECTOR]) {
  const kiln_index channel = of->first_channel + mine.lane * VECTOR;
  if (mine.row >= args->rows || channel >= (kiln_index)args->channels)
    return;
  const type_t *x = (const type_t *)args->data.tensor[A].data + channel_offset(args, A, channel);
  const type_t *dy = (const type_t *)args->data.tensor[B].data + channel_offset(args, B, channel);
  const taps_row row = chunk_at(args, mine.row);
  EACH_STRIP (index, args, of, mine) {
    const strip now = strip_at(args, index);
    kiln_vector covered[COVERED];
    if (read_row(args, &of->in, x, &now, &row, covered))
      add_strip(args, &of->in, &now, covered, dy + strip_place(args, &of->in, B, &now).offset, acc);
  }
}

/* A channel's, with each row padded to whole chunks. */
static inline kiln_index taps_in_all(const depthwise_args *args) {
  return (kiln_index)args->rows * TAPS;
}

/* `shared` is slots x rows x lanes x THREAD_PITCH. */
static inline void store_partials(const depthwise_args *args, const work_tile *of,
                                  const float *shared) {
  const int owners = args->rows * (int)args->lanes.size;
  KILN_NO_UNROLL
  for (int i = kiln_thread(); i < owners * THREAD_ACCUMULATORS; i += KILN_THREADS) {
    kiln_index lane = kiln_div(i, THREAD_ACCUMULATORS);
    const int within = (int)kiln_mod(i, THREAD_ACCUMULATORS);
    const float *first = shared + lane * THREAD_PITCH + within;
    const kiln_index row = kiln_divmod(&lane, args->lanes);
    const kiln_index channel = of->first_channel + lane * VECTOR + within % VECTOR;
    float sum = 0;
    for (int slot = 0; slot < (int)args->slots.size; slot++)
      sum += first[slot * owners * THREAD_PITCH];
    if (channel < (kiln_index)args->channels)
      args->partials[(of->part * args->channels + channel) * taps_in_all(args) + row * TAPS +
                     within / VECTOR] = sum;
  }
}

KILN_KERNEL(run, depthwise_args) {
  KILN_SHARED(float, shared, KILN_THREADS *THREAD_PITCH);
  kiln_await_launch();
  const thread_coord mine = this_thread(args);
  EACH_WORK_TILE (index, args) {
    const work_tile now = work_tile_at(args, index);
    float acc[TAPS][VECTOR] = {{0}};
    sum_strips(args, &now, mine, acc);
    const int owner = (mine.slot * args->rows + mine.row) * (int)args->lanes.size + mine.lane;
    if (mine.row < args->rows)
      KILN_FOR (i, THREAD_ACCUMULATORS)
        shared[owner * THREAD_PITCH + i] = acc[i / VECTOR][i % VECTOR];
    kiln_sync();
    store_partials(args, &now, shared);
    kiln_sync();
  }
}

static inline void store_element(const depthwise_args *args, kiln_index element, float sum) {
  const kiln_index channel = kiln_div(element, taps_in_all(args));
  const int within = (int)(element - channel * taps_in_all(args));
  taps_row tap = chunk_at(args, within / TAPS);
  tap.at[0] += within % TAPS;
  const places in = places_of(&args->data, &args->geometry, &(gemm_batch){0});
  if (tap.at[0] < (kiln_index)in.axis[0].taps)
    kiln_store_f32(D_TYPE, args->data.tensor[D].data,
                   channel_offset(args, D, channel) + tap_offset(args, &in, D, &tap), sum);
}

KILN_KERNEL(finish, depthwise_args) {
  enum { ELEMENTS = KILN_THREADS / FINISH_THREADS };
  KILN_SHARED(float, shared, KILN_THREADS);
  const kiln_index elements = (kiln_index)args->channels * taps_in_all(args);
  kiln_await_launch();
  KILN_NO_UNROLL
  for (kiln_index first = (kiln_index)kiln_block() * ELEMENTS; first < elements;
       first += (kiln_index)kiln_blocks() * ELEMENTS) {
    const kiln_index element = first + kiln_thread() % ELEMENTS;
    float sum = 0;
    for (int part = kiln_thread() / ELEMENTS; element < elements && part < (int)args->parts;
         part += FINISH_THREADS)
      sum += args->partials[(int64_t)part * elements + element];
    shared[kiln_thread()] = sum;
    kiln_sync();
    if (kiln_thread() < ELEMENTS && element < elements) {
      KILN_FOR (i, FINISH_THREADS - 1)
        sum += shared[(i + 1) * ELEMENTS + kiln_thread()];
      store_element(args, element, sum);
    }
    kiln_sync();
  }
}
