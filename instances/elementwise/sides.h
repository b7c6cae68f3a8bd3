/* Sees a problem as a batch of transposes: which axes make side A, side B and the batch. */
#ifndef KILN_ELEMENTWISE_SIDES_H
#define KILN_ELEMENTWISE_SIDES_H

#include "elementwise/planning.h"

typedef struct side {
  int rank;
  int axis[SIDE_AXES];
  int64_t size;
} side;

typedef struct sides {
  side a, b;
  unsigned taken; /* a bit for each axis in either */
} sides;

static inline void add_axis(const problem_form *form, sides *both, side *to, int axis) {
  to->axis[to->rank++] = axis;
  to->size *= form->shape[axis];
  both->taken |= 1U << axis;
}

/* The axis along which a tensor's elements are nearest, broadcasts aside. */
static inline int nearest_axis(const problem_form *form, int t) {
  const int64_t *strides = form->tensor[t].strides;
  int nearest = 0;
  for (int i = 1; i < form->rank; i++)
    if (strides[i] != 0 && strides[i] < strides[nearest])
      nearest = i;
  return nearest;
}

/* Folds in the axis that continues a side in tensor t's memory, if its tiles would be wasteful. */
static inline bool grow_side(const problem_form *form, sides *both, side *which, int t, int tile,
                             int fold) {
  const int64_t *strides = form->tensor[t].strides;
  if (which->rank == fold || which->size % tile == 0 || which->size >= (int64_t)8 * tile)
    return false;
  for (int i = 0; i < form->rank; i++) {
    if (!(both->taken >> i & 1) && strides[i] == strides[which->axis[0]] * which->size) {
      add_axis(form, both, which, i);
      return true;
    }
  }
  return false;
}

/* Each side gets at most `fold` axes. */
static inline bool find_sides(const problem_form *form, int tile_a, int tile_b, int fold,
                              sides *both, kiln_why *why) {
  int transposed = 0;
  while (transposed < form->inputs && nearest_axis(form, transposed) == 0)
    transposed++;
  *both = (sides){.a.size = 1, .b.size = 1};
  KILN_REQUIRE(transposed < form->inputs, "every input already runs along %s's fastest axis",
               form->tensor[form->inputs].name);
  add_axis(form, both, &both->a, nearest_axis(form, transposed));
  add_axis(form, both, &both->b, 0);
  for (bool grown = true; grown;) {
    const bool a_first = both->a.size * tile_b < both->b.size * tile_a;
    grown = (a_first && grow_side(form, both, &both->a, transposed, tile_a, fold)) ||
            grow_side(form, both, &both->b, form->inputs, tile_b, fold) ||
            grow_side(form, both, &both->a, transposed, tile_a, fold);
  }
  return true;
}

static inline bool is_transposed(const problem_form *form, const sides *both, int t) {
  const int64_t *strides = form->tensor[t].strides;
  const int64_t along_a = strides[both->a.axis[0]];
  return t < form->inputs && along_a != 0 && along_a < strides[0];
}

/* A side's axes first, and then all the others. */
static inline axis_order order_along(const problem_form *form, const side *which) {
  axis_order order = {.leading = which->rank};
  unsigned used = 0;
  for (int i = 0; i < which->rank; i++) {
    order.axis[order.count++] = which->axis[i];
    used |= 1U << which->axis[i];
  }
  for (int i = 0; i < form->rank; i++)
    if (!(used >> i & 1))
      order.axis[order.count++] = i;
  return order;
}

static inline int64_t batch_of(const problem_form *form, const sides *both) {
  return form->elements / (both->a.size * both->b.size);
}

static inline void fill_side(const problem_form *form, const side *which, sided_args *args,
                             bool is_a) {
  for (int i = 0; i < SIDE_AXES; i++) {
    const bool used = i < which->rank;
    (is_a ? args->a : args->b)[i] = kiln_extent_of(used ? form->shape[which->axis[i]] : 1);
    for (int t = 0; t < form->tensors && used; t++)
      (is_a ? args->tensor[t].a : args->tensor[t].b)[i] = form->tensor[t].strides[which->axis[i]];
  }
}

/* Everything but the tensors' access and the tile's size, for a grid of so many tiles. */
static inline void fill_sided_args(const problem_form *form, const sides *both, int64_t tiles_a,
                                   int64_t tiles_b, sided_args *args) {
  args->rank_a = both->a.rank;
  args->rank_b = both->b.rank;
  args->size_a = both->a.size;
  args->size_b = both->b.size;
  args->tiles = tiles_a * tiles_b * batch_of(form, both);
  for (int t = 0; t < form->tensors; t++)
    args->tensor[t].type = form->tensor[t].type;
  fill_side(form, &both->a, args, true);
  fill_side(form, &both->b, args, false);

  for (int i = 0; i < GRID_AXES; i++)
    args->grid[i] = kiln_extent_of(i == 0 ? tiles_b : i == 1 ? tiles_a : 1);
  args->rank_grid = 2;
  for (int i = 0; i < form->rank; i++) {
    if (both->taken >> i & 1)
      continue;
    for (int t = 0; t < form->tensors; t++)
      args->tensor[t].grid[args->rank_grid] = form->tensor[t].strides[i];
    args->grid[args->rank_grid++] = kiln_extent_of(form->shape[i]);
  }
}

#endif
