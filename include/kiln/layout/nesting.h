/* Building nested tuples, taking them apart, and matching a coordinate's nesting to a shape's. */
#ifndef KILN_LAYOUT_NESTING_H
#define KILN_LAYOUT_NESTING_H

#include "kiln/layout/tuple.h"

/* KILN_NEST(KILN_TUPLE(2, 3), kiln_int(4)) is ((2,3),4). */
#define KILN_NEST(...)                                                                             \
  kiln_nest(KILN_COUNT_(kiln_tuple, __VA_ARGS__), (const kiln_tuple[]){__VA_ARGS__})

/* Past KILN_LEAVES or KILN_MAX_DEPTH, the result is not kiln_well_formed. */
static inline kiln_tuple kiln_nest(int count, const kiln_tuple *modes) {
  kiln_tuple nested = {0};
  KILN_EACH_LEAF (m, count) {
    const int first = nested.leaves & (KILN_LEAVES - 1);
    nested.opens += modes[m].opens << (4 * first);
    nested.closes += modes[m].closes << (4 * first);
    KILN_FOR (i, KILN_LEAVES)
      nested.at[i] = i >= first ? kiln_leaf(modes[m], i - first) : nested.at[i];
    nested.leaves += modes[m].leaves;
  }
  nested.opens += 1;
  nested.closes += 1U << (4 * ((nested.leaves - 1) & (KILN_LEAVES - 1)));
  nested.leaves = count > KILN_LEAVES ? count : nested.leaves;
  return nested;
}

/* Whether it has 1 to KILN_LEAVES leaves, and its brackets pair up around all of them. */
static inline bool kiln_well_formed(kiln_tuple tuple) {
  bool enclosed = tuple.leaves >= 1 && tuple.leaves <= KILN_LEAVES;
  int depth = 0;
  KILN_EACH_LEAF (i, tuple.leaves) {
    depth += kiln_opens(tuple, i) - kiln_closes(tuple, i);
    enclosed &= depth > 0 || i + 1 == tuple.leaves;
  }
  return enclosed && depth == 0;
}

/* The most brackets around any leaf. */
static inline int kiln_depth(kiln_tuple tuple) {
  int depth = 0, deepest = 0;
  KILN_EACH_LEAF (i, tuple.leaves) {
    depth += kiln_opens(tuple, i);
    deepest = depth > deepest ? depth : deepest;
    depth -= kiln_closes(tuple, i);
  }
  return deepest;
}

/* A bit for each leaf of a mode, which is an item of the outermost brackets. */
static inline unsigned kiln_mode_leaves(kiln_tuple tuple, int mode) {
  unsigned leaves = 0;
  int depth = 0, current = 0;
  KILN_EACH_LEAF (i, tuple.leaves) {
    leaves |= (unsigned)(current == mode) << i;
    depth += kiln_opens(tuple, i) - kiln_closes(tuple, i);
    current += depth <= 1;
  }
  return leaves;
}

/* Its rank: the number of modes. */
static inline int kiln_modes(kiln_tuple tuple) {
  int depth = 0, modes = 0;
  KILN_EACH_LEAF (i, tuple.leaves) {
    depth += kiln_opens(tuple, i) - kiln_closes(tuple, i);
    modes += depth <= 1;
  }
  return modes;
}

/* The leaves whose bits are set, less any brackets that are left empty. None leaves no tuple. */
static inline kiln_tuple kiln_keep(kiln_tuple tuple, unsigned leaves) {
  kiln_tuple kept = {0};
  int waiting = 0; /* brackets that are open, with no kept leaf in them yet */
  KILN_EACH_LEAF (i, tuple.leaves) {
    waiting += kiln_opens(tuple, i);
    if (leaves >> i & 1) {
      kept = kiln_with_leaf(kept, kept.leaves, tuple.at[i]);
      kept.opens += (uint32_t)waiting << (4 * kept.leaves++);
      waiting = 0;
    }
    const int empty = (int)kiln_min(waiting, kiln_closes(tuple, i));
    waiting -= empty;
    kept.closes += (uint32_t)(kiln_closes(tuple, i) - empty)
                   << (4 * ((kept.leaves - 1) & (KILN_LEAVES - 1)));
  }
  return kept;
}

/* One mode, without the outermost brackets. One that does not exist is not kiln_well_formed. */
static inline kiln_tuple kiln_mode(kiln_tuple tuple, int mode) {
  kiln_tuple item = kiln_keep(tuple, kiln_mode_leaves(tuple, mode));
  if (item.opens != 0) {
    item.opens -= 1;
    item.closes -= 1U << (4 * ((item.leaves - 1) & (KILN_LEAVES - 1)));
  }
  return item;
}

/* A coordinate may give one index for a whole nested mode. The result has a bit for each of the
 * shape's leaves that is the last of such a group, or is 0 if the two do not nest alike. */
static inline unsigned kiln_group_ends(kiln_tuple shape, kiln_tuple coord) {
  if (coord.leaves == 1 && shape.leaves == 1)
    return 1;
  unsigned ends = 0;
  int group = 0, inner = 0; /* the brackets that are open within the group */
  bool alike = true;
  KILN_EACH_LEAF (i, shape.leaves) {
    inner += kiln_opens(shape, i) - (inner == 0 ? kiln_opens(coord, group) : 0);
    alike &= inner >= 0;
    inner -= kiln_closes(shape, i);
    if (inner <= 0) {
      alike &= -inner == kiln_closes(coord, group++);
      ends |= 1U << i;
      inner = 0;
    }
  }
  return alike && group == coord.leaves ? ends : 0;
}

#endif
