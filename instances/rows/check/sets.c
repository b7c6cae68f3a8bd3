/* The rows and columns of a problem, and the inputs that have a value for each. */
#include "kiln/check/elements.h"
#include "kiln/op.h"
#include "rows/check/sums.h"

element_sets sets_of(int rank, const int64_t *shape, unsigned fixed, int64_t groups) {
  element_sets sets = {rank, .fixed = fixed, .members = groups ? shape[1] / groups : 1, .count = 1};
  sets.length = sets.members;
  for (int axis = 0; axis < rank; axis++) {
    sets.shape[axis] = axis == 1 && groups ? groups : shape[axis];
    *(fixed >> axis & 1 ? &sets.count : &sets.length) *= sets.shape[axis];
  }
  return sets;
}

unsigned kept_axes(const kiln_case *on, int rank) {
  int64_t axes[KILN_MAX_RANK];
  unsigned kept = (1U << rank) - 1;
  for (int i = kiln_option_integers(on, "reduce", axes); i > 0; i--)
    kept &= ~(1U << axes[i - 1]);
  return kept;
}

int64_t set_at(const element_sets *sets, const int64_t *coord) {
  int64_t set = 0;
  for (int axis = 0; axis < sets->rank; axis++)
    if (sets->fixed >> axis & 1)
      set = set * sets->shape[axis] + (axis == 1 ? coord[axis] / sets->members : coord[axis]);
  return set;
}

int64_t number_in(const kiln_operand *tensor, const int64_t *coord) {
  int64_t number = 0;
  for (int axis = 0; axis < tensor->rank; axis++)
    number = number * tensor->shape[axis] + coord[axis];
  return number;
}

set_walk set_walk_of(const element_sets *sets, int64_t set) {
  set_walk walk = {.rank = sets->rank};
  for (int axis = sets->rank - 1; axis >= 0; axis--) {
    const int64_t size = sets->shape[axis], width = axis == 1 ? sets->members : 1;
    const bool fixed = sets->fixed >> axis & 1;
    walk.coord[axis] = walk.begin[axis] = fixed ? set % size * width : 0;
    walk.end[axis] = fixed ? walk.begin[axis] + width : size;
    set /= fixed ? size : 1;
  }
  return walk;
}

void set_walk_on(set_walk *walk) {
  walk->place++;
  for (int axis = walk->rank - 1; axis >= 0 && ++walk->coord[axis] == walk->end[axis]; axis--)
    walk->coord[axis] = walk->begin[axis];
}

double set_value(const kiln_case *on, int input, int64_t set) {
  return kiln_input_value(on, input, kiln_element_offset(on->info->inputs[input], set));
}

bool is_drawn(const kiln_case *on, int input) {
  if (input < 0 || on->given >> input & 1)
    return false;
  const kiln_operand *tensor = on->info->inputs[input];
  return tensor->same_as < 0 && tensor->elements <= tensor->span;
}

void save_value(const kiln_case *on, int input, int64_t set, double value) {
  if (is_drawn(on, input))
    kiln_set_input(on, input, kiln_element_offset(on->info->inputs[input], set), value);
}

void vary_sets(const kiln_case *on, int input, const element_sets *sets) {
  if (!is_drawn(on, input) || on->kind != KILN_DATA_RANDOM)
    return;
  const kiln_operand *tensor = on->info->inputs[input];
#pragma omp parallel for if (tensor->elements > KILN_WALK_BATCH && tensor->elements == tensor->span)
  for (int64_t set = 0; set < sets->count; set++) {
    const uint64_t bits = kiln_mix(on->seed, (uint64_t)set);
    const double shift = (double)(bits >> 8 & 15) - 7, spread = (double)(1 << (bits & 7)) / 16;
    EACH_IN_SET (at, sets, set) {
      const int64_t offset = kiln_offset_at(tensor, at.coord);
      kiln_set_input(on, input, offset, (kiln_input_value(on, input, offset) + shift) * spread);
    }
  }
}
