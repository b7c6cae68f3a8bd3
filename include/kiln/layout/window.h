/* Coordinates of a view: locating one, moving one, and a tensor of them all. */
#ifndef KILN_LAYOUT_WINDOW_H
#define KILN_LAYOUT_WINDOW_H

#include "kiln/layout/view.h"

/* A coordinate, with the value that it gives every axis of its view. */
typedef struct kiln_window {
  kiln_per_axis value;
} kiln_window;

/* The axes that transforms made, newest first, so that each comes after all that feed it. */
#define KILN_EACH_TRANSFORM(a, view)                                                               \
  KILN_UNROLL                                                                                      \
  for (int a = kiln_slot((view)->count - 1); (a) >= 0 && (a) >= (view)->leaves; (a)--)

/* n divided by the size of an axis. Where n may be negative, it rounds down. */
static inline kiln_index kiln_axis_div(const kiln_view *view, int axis, kiln_index n,
                                       bool may_be_negative) {
  const kiln_index sign = may_be_negative && n < 0 ? -1 : 0;
  return sign ^
         (view->has_magic >> axis & 1
              ? kiln_magic_div(n ^ sign, (kiln_uindex)view->magic[axis], (int)view->shift[axis])
              : kiln_div(n ^ sign, kiln_max(view->size[axis], 1)));
}

/* Gives only the open axes their values. */
static inline kiln_window kiln_spread(const kiln_view *view, kiln_tuple coord) {
  kiln_window window = {0};
  uint32_t open = view->open;
  KILN_FOR (i, KILN_LEAVES) {
    window.value[kiln_first_axis(open)] += coord.at[i];
    open &= open - 1;
  }
  return window;
}

/* The coordinate is not negative. */
KILN_GLUE kiln_window kiln_window_at(const kiln_view *view, kiln_tuple coord) {
  kiln_per_axis value = kiln_spread(view, coord).value;
  KILN_EACH_TRANSFORM (a, view) {
    const int fed = kiln_slot(view->feeds[a]), slow = kiln_slot(view->slow[a]);
    if (view->merges >> a & 1) {
      /* Only a later padding can lead here with a negative value. */
      value[slow] = kiln_axis_div(view, fed, value[a], view->guarded >> a);
      value[fed] = value[a] - value[slow] * view->size[fed];
    } else {
      value[fed] += view->scale[a] * value[a] + view->bias[a];
    }
  }
  return (kiln_window){value};
}

/* Adds a step, of either sign, to the coordinate. Each axis changes by a part that depends only on
 * the step, and so leaves a loop that repeats it, and by a carry. A merge then needs no division,
 * unless its carry has come through something other than a merge's slow side. */
KILN_GLUE void kiln_window_move(const kiln_view *view, kiln_window *window, kiln_tuple by) {
  kiln_per_axis step = kiln_spread(view, by).value, carry = {0};
  uint32_t carried = 0, tangled = 0; /* the axes whose carry is 0 or 1; and is anything */
  KILN_EACH_TRANSFORM (a, view) {
    const int fed = kiln_slot(view->feeds[a]), slow = kiln_slot(view->slow[a]);
    if (view->merges >> a & 1) {
      const kiln_index size = view->size[fed];
      step[slow] = kiln_axis_div(view, fed, step[a], true);
      step[fed] = step[a] - step[slow] * size;
      const kiln_index sum = window->value[fed] + step[fed] + carry[a];
      carry[slow] = tangled >> a & 1 ? kiln_axis_div(view, fed, sum, true) : sum >= size;
      carry[fed] = carry[a] - carry[slow] * size;
      carried |= kiln_axis_bit(slow);
      tangled |= kiln_axis_bit(fed) | (tangled >> a & 1) << slow;
    } else {
      step[fed] += view->scale[a] * step[a];
      carry[fed] += view->scale[a] * carry[a];
      tangled |= ((carried | tangled) >> a & 1) << fed;
    }
  }
  KILN_FOR (a, kiln_slot(view->count - 1) + 1)
    window->value[a] += step[a] + carry[a];
}

/* It is valid where each of the axes in `checked` is in range. */
KILN_GLUE kiln_place kiln_place_among(const kiln_view *view, const kiln_window *window,
                                      uint32_t checked) {
  kiln_place place = {0, true};
  KILN_FOR (a, kiln_slot(view->count - 1) + 1) {
    place.offset += (a < view->leaves ? view->scale[a] : 0) * window->value[a];
    place.valid &=
        !(checked >> a & 1) | ((kiln_uindex)window->value[a] < (kiln_uindex)view->size[a]);
  }
  return place;
}

/* It is not valid in padding, or outside the view's shape. */
KILN_GLUE kiln_place kiln_window_place(const kiln_view *view, const kiln_window *window) {
  return kiln_place_among(view, window, view->guarded | view->open);
}

static inline kiln_place kiln_through_view(const void *untyped, kiln_tuple coord) {
  const kiln_view *view = untyped;
  const kiln_window window = kiln_window_at(view, coord);
  return kiln_place_among(view, &window, view->guarded);
}

/* A tensor that divides and copies like any other. The view must outlive it. */
KILN_GLUE kiln_tensor kiln_tensor_through(const void *data, int element_bytes, kiln_space space,
                                          const kiln_view *view) {
  const kiln_tuple shape = kiln_view_shape(view);
  kiln_tensor tensor = kiln_tensor_by(data, element_bytes, space, shape, kiln_through_view, view);
  tensor.fault =
      kiln_demand(view->fault, shape.leaves <= KILN_LEAVES, "a view has more than 8 open axes");
  return tensor;
}

#endif
