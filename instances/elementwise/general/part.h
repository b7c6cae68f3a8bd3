/* Which elements of a tile a thread works on, and where they are in a tensor.
 *
 * `kernel` is a constant throughout. It sets the size of a thread's part and the width of an index.
 */
#ifndef KILN_ELEMENTWISE_GENERAL_PART_H
#define KILN_ELEMENTWISE_GENERAL_PART_H

#include "elementwise/general/args.h"
#include "kiln/device.h"

enum { TENSORS = INPUTS + OUTPUTS, MOST_CHUNKS = 4, MOST_ELEMENTS = 16 };

static inline int elements_of(int kernel) {
  return chunk_of(kernel) * chunks_of(kernel, TENSORS);
}

/* Cuts a result to the kernel's index width, which lets the compiler work in that width. */
static inline uint64_t as_index(int kernel, uint64_t value) {
  return kernel == KERNEL_RUN ? (uint32_t)value : value;
}

static inline uint64_t quotient(int kernel, uint64_t n, const kiln_extent *by) {
  return kernel == KERNEL_RUN ? kiln_magic_div32((uint32_t)n, by->magic32, by->shift)
                              : (uint64_t)kiln_divide((kiln_index)n, *by);
}

typedef struct block_tile {
  uint64_t corner; /* the number of its first element */
  int size[2];     /* by side; less at the problem's edge */
} block_tile;

KILN_GLUE block_tile tile_at(int kernel, const general_args *args, uint64_t id) {
  uint64_t start[2];
  block_tile tile;
  KILN_FOR (i, 2) {
    const int side = i == 0 ? SIDE_B : SIDE_A, log2 = args->tile_log2[side];
    const uint64_t rest = quotient(kernel, id, &args->tiles_along[side]);
    start[side] = as_index(kernel, (id - rest * (uint64_t)args->tiles_along[side].size) << log2);
    const uint64_t room = as_index(kernel, (uint64_t)args->size[side] - start[side]);
    tile.size[side] = room < 1U << log2 ? (int)room : 1 << log2;
    id = rest;
  }
  const uint64_t row = id * (uint64_t)args->size[SIDE_A] + start[SIDE_A];
  tile.corner = as_index(kernel, row * (uint64_t)args->size[SIDE_B] + start[SIDE_B]);
  return tile;
}

/* A thread's elements, when neighbouring threads take neighbouring chunks along one side. */
typedef struct part {
  int along, across, chunk_across; /* its first element in the tile, and its chunks' distance */
  uint64_t first, chunk_step, element_step; /* in numbers of elements */
  unsigned valid;                           /* a bit for each element */
  bool whole;                               /* no chunk of the block crosses the problem's edge */
} part;

KILN_GLUE part part_of(int kernel, const general_args *args, block_tile tile, bool transposed) {
  const int chunk = chunk_of(kernel), first = kiln_thread() * chunk, apart = KILN_THREADS * chunk;
  const int log2 = transposed ? args->tile_log2[SIDE_A] : args->tile_log2[SIDE_B];
  const int length = transposed ? tile.size[SIDE_A] : tile.size[SIDE_B],
            rows = transposed ? tile.size[SIDE_B] : tile.size[SIDE_A];
  const uint64_t pitch = as_index(kernel, (uint64_t)args->size[SIDE_B]);
  const uint64_t step = transposed ? pitch : 1, row_step = transposed ? 1 : pitch;
  /* A tile is one row, or its rows divide the distance between a thread's chunks. */
  const int mask = (1 << log2) - 1, chunk_along = apart & mask;
  part mine = {.along = first & mask,
               .across = first >> log2,
               .chunk_across = apart >> log2,
               .element_step = step,
               .whole = length % chunk == 0};
  mine.first = as_index(kernel, tile.corner + mine.along * step + mine.across * row_step);
  mine.chunk_step = as_index(kernel, chunk_along * step + mine.chunk_across * row_step);
  mine.valid = (1U << elements_of(kernel)) - 1;
  if (length * rows == KILN_THREADS * elements_of(kernel))
    return mine;
  mine.valid = 0;
  KILN_NO_UNROLL
  for (int c = 0; c < chunks_of(kernel, TENSORS); c++) {
    const int room = length - mine.along - c * chunk_along;
    if (room > 0 && mine.across + c * mine.chunk_across < rows)
      mine.valid |= ((1U << (room < chunk ? room : chunk)) - 1) << c * chunk;
  }
  return mine;
}

/* The offsets of `count` elements of a part, from the number `first` on and `step` apart. `valid`
 * has a bit for each, `apart` bits apart. One past the edge gets 0, so that a load needs no guard.
 */
KILN_GLUE void locate(int kernel, const general_tensor *tensor, int count, uint64_t first,
                      uint64_t step, unsigned valid, int apart, uint64_t offsets[MOST_CHUNKS]) {
  uint64_t numbers[MOST_CHUNKS];
  KILN_FOR (i, count) {
    numbers[i] = valid >> i * apart & 1 ? as_index(kernel, first + i * step) : 0;
    offsets[i] = as_index(kernel, numbers[i] * (uint64_t)tensor->axis[0].step);
  }
  KILN_NO_UNROLL
  for (int axis = 1; axis < tensor->rank; axis++)
    KILN_FOR (i, count) {
      numbers[i] = quotient(kernel, numbers[i], &tensor->axis[axis - 1].extent);
      offsets[i] = as_index(kernel, offsets[i] + numbers[i] * (uint64_t)tensor->axis[axis].step);
    }
}

/* Of each chunk's first element. */
KILN_GLUE void locate_chunks(int kernel, const general_tensor *tensor, const part *mine,
                             uint64_t offsets[MOST_CHUNKS]) {
  locate(kernel, tensor, chunks_of(kernel, TENSORS), mine->first, mine->chunk_step, mine->valid,
         chunk_of(kernel), offsets);
}

/* Of each element of one chunk. */
KILN_GLUE void locate_elements(int kernel, const general_tensor *tensor, const part *mine, int c,
                               uint64_t offsets[MOST_CHUNKS]) {
  locate(kernel, tensor, chunk_of(kernel), mine->first + c * mine->chunk_step, mine->element_step,
         mine->valid >> c * chunk_of(kernel), 1, offsets);
}

#endif
