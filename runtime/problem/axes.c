#include "kiln/op.h"

static bool continues(const kiln_axes *simple, const kiln_axes *axes, int axis) {
  const int last = simple->rank - 1;
  for (int t = 0; t < axes->tensors; t++)
    if (axes->strides[t][axis] != simple->strides[t][last] * simple->shape[last])
      return false;
  return true;
}

kiln_axes kiln_simplify_axes(const kiln_axes *axes, int key) {
  int order[KILN_MAX_RANK], count = 0;
  bool empty = false;
  for (int axis = axes->rank - 1; axis >= 0; axis--) {
    empty |= axes->shape[axis] == 0;
    if (axes->shape[axis] == 1)
      continue;
    int at = count++;
    for (; at > 0 && axes->strides[key][order[at - 1]] > axes->strides[key][axis]; at--)
      order[at] = order[at - 1];
    order[at] = axis;
  }

  kiln_axes simple = {.tensors = axes->tensors, .shape = {1, 1, 1, 1, 1, 1, 1, 1}};
  for (int i = 0; i < count && !empty; i++) {
    if (simple.rank == 0 || !continues(&simple, axes, order[i])) {
      for (int t = 0; t < axes->tensors; t++)
        simple.strides[t][simple.rank] = axes->strides[t][order[i]];
      simple.rank++;
    }
    simple.shape[simple.rank - 1] *= axes->shape[order[i]];
  }
  if (simple.rank == 0) {
    simple.rank = 1;
    simple.shape[0] = empty ? 0 : 1;
    for (int t = 0; t < axes->tensors; t++)
      simple.strides[t][0] = 1;
  }
  return simple;
}
