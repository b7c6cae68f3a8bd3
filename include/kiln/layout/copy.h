/* Copies between tensors. An element that is not valid reads as zero, and is never written. */
#ifndef KILN_LAYOUT_COPY_H
#define KILN_LAYOUT_COPY_H

#include "kiln/layout/bytes.h"
#include "kiln/layout/tensor.h"

/* How one side of a copy moves its elements: `width` at a time along the leaf `axis`. Where a
 * vector crosses an edge, or is misaligned or not contiguous, it moves element by element. */
typedef struct kiln_vectors {
  int axis, width;
  bool whole; /* the caller's promise that none does, which saves the tests */
} kiln_vectors;

static inline uint64_t kiln_read(const kiln_tensor *from, kiln_place place) {
  return place.valid ? kiln_load_bits(from->data, from->element_bytes, place.offset) : 0;
}

static inline void kiln_write(const kiln_tensor *to, kiln_place place, uint64_t bits) {
  if (place.valid)
    kiln_store_bits(to->data, to->element_bytes, place.offset, bits);
}

static inline kiln_fault kiln_copy_fault(const kiln_tensor *to, const kiln_tensor *from) {
  kiln_fault fault = to->fault ? to->fault : from->fault;
  const int bytes = to->element_bytes;
  fault = kiln_demand(
      fault, bytes == from->element_bytes && (bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8),
      "the elements do not both have 1, 2, 4 or 8 bytes");
  return kiln_demand(fault, kiln_size(to->shape) == kiln_size(from->shape),
                     "the tensors' sizes differ");
}

/* Loops `i` up to a count, unrolled if one of two tensors is in registers. */
#define KILN_COPY_LOOP(i, count, to, from)                                                         \
  for (kiln_index i##_inner = kiln_in_registers(to, from) ? (count) : 1, i##_outer = 0, i = 0;     \
       i##_outer < (kiln_in_registers(to, from) ? 1 : (count)); i##_outer++)                       \
    KILN_UNROLL                                                                                    \
  for (kiln_index i##_step = 0; i##_step < i##_inner; i##_step++, i++)

static inline bool kiln_in_registers(const kiln_tensor *a, const kiln_tensor *b) {
  return a->space == KILN_REGISTERS || b->space == KILN_REGISTERS;
}

/* Element by element, in the order of each tensor's own index. The sizes are equal. */
KILN_GLUE void kiln_copy(const kiln_tensor *to, const kiln_tensor *from) {
  const kiln_index count = kiln_size((from->space == KILN_REGISTERS ? from : to)->shape);
  KILN_COPY_LOOP (i, count, to, from)
    kiln_write(to, kiln_locate_index(to, i), kiln_read(from, kiln_locate_index(from, i)));
}

/* Finds a vector's elements, and whether one access moves them all: then only the first is set.
 * Past the end of the tensor's own shape nothing is valid. */
KILN_GLUE bool kiln_locate_vector(const kiln_tensor *tensor, kiln_vectors how, kiln_tuple coord,
                                  kiln_place *places) {
  const bool promised = how.whole && tensor->space != KILN_REGISTERS;
  const kiln_index room = kiln_leaf(tensor->shape, how.axis) - kiln_leaf(coord, how.axis);
  bool wide = tensor->space != KILN_REGISTERS;
  places[0] = (kiln_place){0};
  KILN_FOR (i, promised ? 1 : how.width) {
    places[i] = kiln_locate(tensor, coord);
    places[i].valid &= how.whole | (i < room);
    wide &= places[i].valid & (places[i].offset == places[0].offset + i);
    KILN_FOR (leaf, KILN_LEAVES)
      coord.at[leaf] += leaf == how.axis;
  }
  const uintptr_t first =
      (uintptr_t)tensor->data + (uintptr_t)places[0].offset * (uintptr_t)tensor->element_bytes;
  return promised || (wide && (first & (uintptr_t)(how.width * tensor->element_bytes - 1)) == 0);
}

KILN_GLUE kiln_vector kiln_read_vector(const kiln_tensor *from, kiln_vectors how,
                                       kiln_tuple coord) {
  kiln_vector vector = {0};
  kiln_place places[sizeof vector];
  if (kiln_locate_vector(from, how, coord, places))
    return places[0].valid
               ? kiln_vector_load(kiln_address(from, places[0]), how.width * from->element_bytes)
               : vector;
  KILN_FOR (i, how.width)
    vector = kiln_vector_put(vector, from->element_bytes, i, kiln_read(from, places[i]));
  return vector;
}

KILN_GLUE void kiln_write_vector(const kiln_tensor *to, kiln_vectors how, kiln_tuple coord,
                                 kiln_vector vector) {
  kiln_place places[sizeof vector];
  if (!kiln_locate_vector(to, how, coord, places)) {
    KILN_FOR (i, how.width)
      kiln_write(to, places[i], kiln_vector_get(vector, to->element_bytes, i));
  } else if (places[0].valid) {
    kiln_vector_store(kiln_address(to, places[0]), how.width * to->element_bytes, vector);
  }
}

static inline kiln_fault kiln_vectors_fault(const kiln_tensor *to, const kiln_tensor *from,
                                            kiln_vectors how) {
  kiln_fault fault = kiln_demand(kiln_copy_fault(to, from), to->shape.leaves == from->shape.leaves,
                                 "the tensors' shapes differ");
  KILN_EACH_LEAF (i, to->shape.leaves)
    fault = kiln_demand(fault, to->shape.at[i] == from->shape.at[i], "the tensors' shapes differ");
  fault = kiln_demand(fault, how.axis >= 0 && how.axis < to->shape.leaves,
                      "the vector's axis is no leaf of the shape");
  return kiln_demand(fault,
                     how.width >= 1 && (how.width & (how.width - 1)) == 0 &&
                         how.width <= 16 / kiln_max(to->element_bytes, 1),
                     "the vector is not a power of two, of at most 16 bytes");
}

#define KILN_IN_ORDER KILN_TUPLE(0, 1, 2, 3, 4, 5, 6, 7)

/* The number of vectors along each leaf of a shape. */
static inline kiln_tuple kiln_vector_counts(kiln_tuple shape, kiln_vectors how) {
  KILN_FOR (i, KILN_LEAVES)
    shape.at[i] = kiln_ceil_div(shape.at[i], i == how.axis ? how.width : 1);
  return shape;
}

/* Where a vector starts, when they are taken with the leaves in `order`. */
static inline kiln_tuple kiln_vector_start(kiln_tuple shape, kiln_vectors how, kiln_tuple order,
                                           kiln_index vector) {
  kiln_tuple coord = kiln_unpack_in(order, kiln_vector_counts(shape, how), vector);
  KILN_FOR (i, KILN_LEAVES)
    coord.at[i] *= i == how.axis ? how.width : 1;
  return coord;
}

/* By vectors, between tensors of one shape. */
KILN_GLUE void kiln_copy_vectors(const kiln_tensor *to, const kiln_tensor *from, kiln_vectors how) {
  const kiln_tuple shape = (from->space == KILN_REGISTERS ? from : to)->shape;
  const kiln_index count = kiln_size(kiln_vector_counts(shape, how));
  KILN_COPY_LOOP (v, count, to, from) {
    const kiln_tuple at = kiln_vector_start(shape, how, KILN_IN_ORDER, v);
    kiln_write_vector(to, how, at, kiln_read_vector(from, how, at));
  }
}

#endif
