#include "kiln/check/elements.h"

kiln_walk kiln_walk_of(const kiln_operand *tensor) {
  kiln_walk order = {.tensor = tensor};
  for (int count = 0; count < tensor->rank; count++) {
    /* Axes of size 1 go last, where a walk never reaches them. */
    const int axis = tensor->rank - 1 - count;
    int at = count;
    for (; at > 0 && tensor->shape[axis] > 1; at--) {
      const int before = order.axis[at - 1];
      if (tensor->shape[before] > 1 && tensor->strides[before] <= tensor->strides[axis])
        break;
      order.axis[at] = before;
    }
    order.axis[at] = axis;
  }
  return order;
}

kiln_element kiln_element_at(const kiln_walk *order, int64_t index) {
  const kiln_operand *tensor = order->tensor;
  kiln_element at = {0};
  for (int i = 0; i < tensor->rank; i++) {
    at.coord[order->axis[i]] = index % tensor->shape[order->axis[i]];
    index /= tensor->shape[order->axis[i]];
  }
  at.offset = kiln_offset_at(tensor, at.coord);
  return at;
}
