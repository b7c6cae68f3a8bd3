/* Nested tuples of integers, such as ((2,3),4): shapes, strides and coordinates.
 *
 * A tuple is a flat array of leaves, with a count of the brackets that open before and close after
 * each. Every loop runs over all KILN_LEAVES slots and no array has a computed subscript, so that
 * a tuple whose nesting is constant dissolves into registers. Slots past the last leaf are zero.
 * Most loops need no branch for them, and compile several times faster without.
 */
#ifndef KILN_LAYOUT_TUPLE_H
#define KILN_LAYOUT_TUPLE_H

#include "kiln/layout/index.h"

#define KILN_LEAVES 8
#define KILN_MAX_DEPTH 15

#define KILN_EACH_LEAF(i, leaves)                                                                  \
  KILN_FOR (i, KILN_LEAVES)                                                                        \
    if ((i) < (leaves))

typedef struct kiln_tuple {
  int leaves;
  uint32_t opens, closes; /* four bits for each leaf */
  kiln_index at[KILN_LEAVES];
} kiln_tuple;

static inline int kiln_opens(kiln_tuple tuple, int leaf) {
  return (int)(tuple.opens >> (4 * leaf) & 15);
}

static inline int kiln_closes(kiln_tuple tuple, int leaf) {
  return (int)(tuple.closes >> (4 * leaf) & 15);
}

/* A bare integer: rank 1, depth 0. */
static inline kiln_tuple kiln_int(kiln_index value) {
  return (kiln_tuple){.leaves = 1, .at = {value}};
}

/* A tuple of 1 to KILN_LEAVES zeros, with no nesting. */
static inline kiln_tuple kiln_flat(int leaves) {
  return (kiln_tuple){.leaves = leaves, .opens = 1, .closes = 1U << (4 * ((leaves - 1) & 7))};
}

#define KILN_COUNT_(type, ...) (int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type))

/* KILN_TUPLE(2, 3) is (2,3). */
#define KILN_TUPLE(...)                                                                            \
  ((kiln_tuple){.leaves = KILN_COUNT_(kiln_index, __VA_ARGS__),                                    \
                .opens = 1,                                                                        \
                .closes = 1U << (4 * (KILN_COUNT_(kiln_index, __VA_ARGS__) - 1)),                  \
                .at = {__VA_ARGS__}})

/* Reads and writes by a subscript that is not yet a constant where the function is compiled. */
static inline kiln_index kiln_leaf(kiln_tuple tuple, int leaf) {
  kiln_index value = 0;
  KILN_FOR (i, KILN_LEAVES)
    value = i == leaf ? tuple.at[i] : value;
  return value;
}

static inline kiln_tuple kiln_with_leaf(kiln_tuple tuple, int leaf, kiln_index value) {
  KILN_FOR (i, KILN_LEAVES)
    tuple.at[i] = i == leaf ? value : tuple.at[i];
  return tuple;
}

/* The same nesting, with one value at every leaf. */
static inline kiln_tuple kiln_filled(kiln_tuple like, kiln_index value) {
  KILN_FOR (i, KILN_LEAVES)
    like.at[i] = i < like.leaves ? value : 0;
  return like;
}

/* The product of the leaves. */
static inline kiln_index kiln_size(kiln_tuple shape) {
  kiln_index size = 1;
  KILN_EACH_LEAF (i, shape.leaves)
    size *= shape.at[i];
  return size;
}

/* Whether two tuples nest alike. An integer and a tuple of that one integer do. */
static inline bool kiln_congruent(kiln_tuple a, kiln_tuple b) {
  return a.leaves == b.leaves && (a.leaves == 1 || (a.opens == b.opens && a.closes == b.closes));
}

/* The coordinate of an index within a compile-time shape, first leaf fastest. The last leaf takes
 * whatever is left, so an index past the end gives a coordinate past the end. */
static inline kiln_tuple kiln_unpack(kiln_tuple shape, kiln_index index) {
  kiln_tuple coord = shape;
  KILN_FOR (i, KILN_LEAVES) {
    const kiln_index rest = kiln_div(index, kiln_max(shape.at[i], 1)) * (i + 1 < shape.leaves);
    coord.at[i] = index - rest * shape.at[i];
    index = rest;
  }
  return coord;
}

/* kiln_unpack with the leaves in another order: `order` lists them from fastest to slowest. */
static inline kiln_tuple kiln_unpack_in(kiln_tuple order, kiln_tuple shape, kiln_index index) {
  kiln_tuple ordered = shape, coord = kiln_filled(shape, 0);
  KILN_FOR (i, KILN_LEAVES)
    ordered.at[i] = shape.at[order.at[i] & (KILN_LEAVES - 1)];
  ordered = kiln_unpack(ordered, index);
  KILN_FOR (i, KILN_LEAVES)
    coord.at[order.at[i] & (KILN_LEAVES - 1)] += ordered.at[i];
  return coord;
}

/* Whether each value of a coordinate is within its leaf of a shape. */
static inline bool kiln_inside(kiln_tuple shape, kiln_tuple coord) {
  bool inside = true;
  KILN_EACH_LEAF (i, shape.leaves)
    inside &= (kiln_uindex)coord.at[i] < (kiln_uindex)shape.at[i];
  return inside;
}

/* What is wrong with some arguments, or NULL. A kernel that never reads it pays nothing for it. */
typedef const char *kiln_fault;

/* Keeps the first fault. */
static inline kiln_fault kiln_demand(kiln_fault earlier, bool condition, kiln_fault otherwise) {
  return earlier || condition ? earlier : otherwise;
}

#endif
