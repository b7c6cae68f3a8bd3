/* A tile copied by a whole block, through each thread's registers. */
#ifndef KILN_LAYOUT_BLOCK_COPY_H
#define KILN_LAYOUT_BLOCK_COPY_H

#include "kiln/layout/copy.h"

/* The most that one thread holds. */
#define KILN_HELD_BYTES 512

/* All constants. The threads take a slice each, and repeat that until the tile is covered. Threads
 * beyond the plan's copy nothing. */
typedef struct kiln_block_plan {
  kiln_tuple threads, slice; /* they nest as the tile does */
  kiln_tuple order; /* the leaves, fastest first: for thread ids, and for a thread's accesses */
  kiln_vectors from, to; /* on different axes, a slice is transposed in registers */
} kiln_block_plan;

/* One thread's part of a tile between its load and its store. A vector narrower than a word still
 * has a word to itself, since to pack it would be to wait for its load. */
typedef struct kiln_held {
  uint32_t word[KILN_HELD_BYTES];
} kiln_held;

static inline bool kiln_block_includes(kiln_block_plan plan, kiln_index thread) {
  return thread < kiln_size(plan.threads);
}

/* A thread's share of a tile's shape. */
KILN_GLUE kiln_share kiln_block_share(kiln_tuple tile, kiln_block_plan plan, kiln_index thread) {
  return kiln_partition_at(tile, plan.threads, kiln_unpack_in(plan.order, plan.threads, thread),
                           plan.slice);
}

/* How many vectors each thread loads. */
KILN_GLUE int kiln_block_loads(kiln_tuple tile, kiln_block_plan plan) {
  return (int)(kiln_size(kiln_block_share(tile, plan, 0).shape) / plan.from.width);
}

/* Where in the tile one of a thread's loads starts. */
KILN_GLUE kiln_tuple kiln_block_coord(kiln_tuple tile, kiln_block_plan plan, kiln_index thread,
                                      int load) {
  const kiln_share share = kiln_block_share(tile, plan, thread);
  return kiln_lift(share, kiln_vector_start(share.shape, plan.from, plan.order, load));
}

/* Whether the threads' shares cover the tile and no more. */
static inline bool kiln_block_is_even(kiln_tuple tile, kiln_tuple part, kiln_tuple threads) {
  bool even = true;
  KILN_FOR (i, KILN_LEAVES)
    even &= part.at[i] * threads.at[i] == tile.at[i];
  return even;
}

KILN_GLUE kiln_tensor kiln_block_part(const kiln_tensor *tile, kiln_block_plan plan,
                                      kiln_index thread) {
  const kiln_share share = kiln_block_share(tile->shape, plan, thread);
  kiln_tensor part = kiln_divided(
      *tile, share, kiln_partition_fault(tile->shape, plan.threads, thread, plan.slice));
  part.guarded &= ~(unsigned)kiln_block_is_even(tile->shape, share.shape, plan.threads);
  return part;
}

static inline kiln_fault kiln_block_copy_fault(const kiln_tensor *to, const kiln_tensor *from,
                                               kiln_block_plan plan) {
  kiln_fault fault = kiln_vectors_fault(to, from, plan.from);
  fault = fault ? fault : kiln_vectors_fault(to, from, plan.to);
  unsigned named = 0;
  KILN_EACH_LEAF (i, to->shape.leaves) {
    named |= 1U << (plan.order.at[i] & 31);
    fault = kiln_demand(fault, plan.slice.at[i] >= 1, "a leaf of the slice is empty");
  }
  fault = kiln_demand(fault, named + 1 == 1U << to->shape.leaves,
                      "the order does not name each leaf once");
  if (fault)
    return fault;
  const kiln_tensor read = kiln_block_part(from, plan, 0), written = kiln_block_part(to, plan, 0);
  fault = kiln_demand(kiln_copy_fault(&written, &read),
                      kiln_leaf(plan.slice, plan.from.axis) % plan.from.width == 0 &&
                          kiln_leaf(plan.slice, plan.to.axis) % plan.to.width == 0,
                      "a vector does not divide the slice");
  return kiln_demand(fault, kiln_size(read.shape) * read.element_bytes <= KILN_HELD_BYTES,
                     "a thread's part passes 512 bytes");
}

/* Numbers the elements of a thread's part so that those of one load are consecutive. */
static inline kiln_layout kiln_held_layout(kiln_tuple part, int axis) {
  kiln_layout layout = {.shape = part};
  kiln_index stride = kiln_leaf(part, axis);
  KILN_FOR (i, KILN_LEAVES) {
    layout.stride[i] = i == axis ? 1 : stride;
    stride *= i == axis ? 1 : part.at[i];
  }
  return layout;
}

/* The held vector in which an element lies, by its number. Loads are `width` elements wide. */
static inline kiln_vector kiln_held_get(const kiln_held *held, int size, int width, int number) {
  const int words = (size * width + 3) / 4;
  kiln_vector vector = {0};
  KILN_FOR (w, 4)
    if (w < words)
      vector[w] = held->word[number / width * words + w];
  return vector;
}

/* Elements of a thread's part, from a coordinate within that part and along any leaf. */
KILN_GLUE kiln_vector kiln_held_vector(const kiln_held *held, kiln_tuple tile, kiln_block_plan plan,
                                       int element_bytes, kiln_vectors how, kiln_tuple coord) {
  const kiln_layout mine = kiln_held_layout(kiln_block_share(tile, plan, 0).shape, plan.from.axis);
  const int first = (int)kiln_dot(mine, coord), step = (int)kiln_leaf(kiln_strides(mine), how.axis);
  const int size = element_bytes, width = plan.from.width;
  if (how.axis == plan.from.axis && how.width == width)
    return kiln_held_get(held, size, width, first);
  kiln_vector vector = {0};
  KILN_FOR (i, how.width) {
    const int number = first + i * step;
    const uint64_t bits =
        kiln_vector_get(kiln_held_get(held, size, width, number), size, number % width);
    vector = kiln_vector_put(vector, size, i, bits & UINT64_MAX >> (64 - 8 * size));
  }
  return vector;
}

/* The first half of a block copy. Work between the halves hides the loads' latency.
 *
 * Both halves index the tile itself. To copy it into a kiln_block_part gives the same code, but
 * takes the compiler twice as long. */
KILN_GLUE void kiln_block_load(kiln_held *held, const kiln_tensor *from, kiln_block_plan plan,
                               kiln_index thread) {
  const kiln_share share = kiln_block_share(from->shape, plan, thread);
  const kiln_layout mine = kiln_held_layout(share.shape, plan.from.axis);
  const bool even = kiln_block_is_even(from->shape, share.shape, plan.threads);
  const int width = plan.from.width, words = (from->element_bytes * width + 3) / 4;
  KILN_FOR (v, kiln_size(share.shape) / width) {
    const kiln_tuple at = kiln_vector_start(share.shape, plan.from, plan.order, v);
    const kiln_tuple in_tile = kiln_lift(share, at);
    const bool exists =
        kiln_block_includes(plan, thread) && (even || kiln_inside(from->shape, in_tile));
    const kiln_vector vector =
        exists ? kiln_read_vector(from, plan.from, in_tile) : (kiln_vector){0};
    KILN_FOR (w, words)
      held->word[kiln_dot(mine, at) / width * words + w] = vector[w];
  }
}

KILN_GLUE void kiln_block_store(const kiln_tensor *to, const kiln_held *held, kiln_block_plan plan,
                                kiln_index thread) {
  const kiln_share share = kiln_block_share(to->shape, plan, thread);
  const bool even = kiln_block_is_even(to->shape, share.shape, plan.threads);
  if (!kiln_block_includes(plan, thread))
    return;
  KILN_FOR (v, kiln_size(share.shape) / plan.to.width) {
    const kiln_tuple at = kiln_vector_start(share.shape, plan.to, plan.order, v);
    const kiln_tuple in_tile = kiln_lift(share, at);
    if (even || kiln_inside(to->shape, in_tile))
      kiln_write_vector(to, plan.to, in_tile,
                        kiln_held_vector(held, to->shape, plan, to->element_bytes, plan.to, at));
  }
}

/* Every thread of the plan calls it, with tiles of one constant shape. It has no barrier. */
KILN_GLUE void kiln_block_copy(const kiln_tensor *to, const kiln_tensor *from, kiln_block_plan plan,
                               kiln_index thread) {
  kiln_held held;
  kiln_block_load(&held, from, plan, thread);
  kiln_block_store(to, &held, plan, thread);
}

#endif
