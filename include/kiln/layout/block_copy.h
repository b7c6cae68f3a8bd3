/* A tile copied by a whole block, through each thread's registers. */
#ifndef KILN_LAYOUT_BLOCK_COPY_H
#define KILN_LAYOUT_BLOCK_COPY_H

#include "kiln/layout/copy.h"

/* The most that one thread holds. */
#define KILN_HELD_BYTES 512

/* All constants. The threads take a slice each, in turn, until the tile is covered. */
typedef struct kiln_block_plan {
  kiln_tuple threads, slice; /* they nest as the tile does */
  kiln_tuple order; /* the leaves, fastest first: for thread ids, and for a thread's accesses */
  kiln_vectors from, to; /* on different axes, a slice is transposed in registers */
} kiln_block_plan;

/* One thread's part of a tile between its load and its store, column-major. */
typedef struct kiln_held {
  _Alignas(8) unsigned char bytes[KILN_HELD_BYTES];
} kiln_held;

KILN_GLUE kiln_tensor kiln_block_part(const kiln_tensor *tile, kiln_block_plan plan,
                                      kiln_index thread) {
  const kiln_tuple me = kiln_unpack_in(plan.order, plan.threads, thread);
  const kiln_share share = kiln_partition_at(tile->shape, plan.threads, me, plan.slice);
  kiln_tensor part = kiln_divided(
      *tile, share, kiln_partition_fault(tile->shape, plan.threads, thread, plan.slice));
  bool even = true;
  KILN_EACH_LEAF (i, share.shape.leaves)
    even &= share.shape.at[i] * plan.threads.at[i] == tile->shape.at[i];
  part.guarded &= ~(unsigned)even;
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

/* The first half of a block copy. Work between the halves hides the loads' latency. */
KILN_GLUE void kiln_block_load(kiln_held *held, const kiln_tensor *from, kiln_block_plan plan,
                               kiln_index thread) {
  const kiln_tensor part = kiln_block_part(from, plan, thread);
  const kiln_layout mine = kiln_column_major(part.shape);
  const kiln_index step = kiln_leaf(kiln_strides(mine), plan.from.axis);
  KILN_FOR (v, kiln_size(part.shape) / plan.from.width) {
    const kiln_tuple at = kiln_vector_start(part.shape, plan.from, plan.order, v);
    const kiln_vector vector = kiln_read_vector(&part, plan.from, at);
    KILN_FOR (i, plan.from.width)
      kiln_store_bits(held->bytes, part.element_bytes, kiln_dot(mine, at) + i * step,
                      kiln_vector_get(vector, part.element_bytes, i));
  }
}

KILN_GLUE void kiln_block_store(const kiln_tensor *to, const kiln_held *held, kiln_block_plan plan,
                                kiln_index thread) {
  const kiln_tensor part = kiln_block_part(to, plan, thread);
  const kiln_layout mine = kiln_column_major(part.shape);
  const kiln_index step = kiln_leaf(kiln_strides(mine), plan.to.axis);
  KILN_FOR (v, kiln_size(part.shape) / plan.to.width) {
    const kiln_tuple at = kiln_vector_start(part.shape, plan.to, plan.order, v);
    kiln_vector vector = {0};
    KILN_FOR (i, plan.to.width)
      vector = kiln_vector_put(
          vector, part.element_bytes, i,
          kiln_load_bits(held->bytes, part.element_bytes, kiln_dot(mine, at) + i * step));
    kiln_write_vector(&part, plan.to, at, vector);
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
