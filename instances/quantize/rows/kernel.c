/* Some neighbouring threads hold a block in their registers, so x is read once. */
#include "quantize/gpu/chunks.h"

/* A thread's block: its offsets, and its length. */
typedef struct block_place {
  int64_t offset[TENSORS];
  int length;
} block_place;

static inline block_place block_at(const quantize_form *form, kiln_index index) {
  block_place found = {.length = index < form->blocks ? (int)form->axis[0].block.size : 0};
  KILN_FOR (i, ROWS_RANK) {
    const quantize_axis *axis = &form->axis[i];
    kiln_index at = index;
    index = kiln_divmod(&at, axis->blocks);
    const int first = i == 0 ? at * (int)axis->block.size : at;
    KILN_FOR (t, TENSORS)
      found.offset[t] += (int64_t)(t == SCALE ? at : first) * (int)axis->strides[t];
    found.length =
        i == 0 ? (int)kiln_min(found.length, (int)axis->size.size - first) : found.length;
  }
  return found;
}

KILN_GLUE magnitude largest_among(int lanes, magnitude own) {
  KILN_SHARED(magnitude, of_waves, KILN_THREADS / KILN_WAVE);
  KILN_NO_UNROLL
  for (int apart = 1; apart < kiln_min(lanes, KILN_WAVE); apart *= 2)
    own = larger(own, kiln_shuffle_xor(own, apart));
  if (lanes <= KILN_WAVE)
    return own;
  kiln_sync();
  if (kiln_lane() == 0)
    of_waves[kiln_wave()] = own;
  kiln_sync();
  KILN_NO_UNROLL
  for (int other = 1; other < lanes / KILN_WAVE; other++)
    own = larger(own, of_waves[kiln_wave() ^ other]);
  return own;
}

KILN_GLUE void quantize_block(const quantize_args *args, block_place at, int lane, int lanes) {
  chunk held[DEPTH];
  KILN_FOR (c, DEPTH)
    held[c] = load_chunk(args, at.offset[X] + (c * lanes + lane) * EIGHT,
                         (c * lanes + lane) * EIGHT < at.length);
  magnitude largest = 0;
  KILN_FOR (c, DEPTH)
    largest = larger(largest, largest_in(&held[c]));
  const float scale = settle_scale(args, largest_among(lanes, largest), at.offset[SCALE],
                                   lane == 0 && at.length > 0);
  const float inverse = 1 / scale;
  KILN_FOR (c, DEPTH) {
    const int first = (c * lanes + lane) * EIGHT;
    if (first >= at.length)
      break;
    float results[EIGHT];
    KILN_FOR (i, CHUNK_VECTORS * 4)
      held[c].bits[i / 4][i % 4] = kiln_opaque(held[c].bits[i / 4][i % 4]);
    divide_chunk(&held[c], scale, inverse, results);
    kiln_store_eight(Y_TYPE, args->data[Y], at.offset[Y] + first, results);
  }
}

KILN_KERNEL(run, quantize_args) {
  const int lanes = 1 << args->lanes_log2, together = KILN_THREADS >> args->lanes_log2;
  kiln_await_launch();
  KILN_NO_UNROLL
  for (int64_t first = (int64_t)kiln_block() * together; first < args->form.blocks;
       first += (int64_t)kiln_blocks() * together)
    quantize_block(args,
                   block_at(&args->form, (kiln_index)first + (kiln_thread() >> args->lanes_log2)),
                   kiln_thread() & (lanes - 1), lanes);
}
