/* Seeded random chains of transforms, against each transform's plain formula. */
#include "layout/written.h"

typedef enum kind { PAD, NARROW, REFRAME, FLIP, EMBED, UNMERGE, MERGE, KINDS } kind;

/* It uses up the axes `used`, and makes the axes from `made` on. */
typedef struct transform {
  kind kind;
  kiln_tuple used;
  int made;
  int64_t a, b; /* a shift, or two strides */
} transform;

typedef struct chain {
  kiln_layout layout;
  kiln_view view;
  int count;
  transform steps[8];
} chain;

/* Some open axes, in any order. */
static kiln_tuple random_axes(const kiln_view *view, int count) {
  int64_t order[KILN_VIEW_AXES];
  draw_permutation(view->count, order);
  kiln_tuple axes = kiln_flat(count);
  for (int i = 0, found = 0; found < count; i++)
    if (view->open >> order[i] & 1)
      axes.at[found++] = order[i];
  return axes;
}

static transform add_transform(kiln_view *view) {
  const int open = __builtin_popcount(view->open);
  transform step = {.kind = open > 5 ? MERGE : (kind)draw(0, KINDS - 1)};
  step.used = random_axes(view, step.kind == MERGE ? (int)draw(1, kiln_min(open, 3)) : 1);
  const int axis = (int)step.used.at[0];
  const int64_t size = kiln_axis_size(view, axis);
  if (step.kind == PAD) {
    step.a = -draw(0, 3);
    step.made = kiln_pad(view, axis, -step.a, draw(0, 3));
  } else if (step.kind == NARROW) {
    step.a = draw(0, size - 1);
    step.made = kiln_narrow(view, axis, step.a, draw(step.a + 1, size));
  } else if (step.kind == REFRAME) {
    step.a = draw(-2, size);
    step.made = kiln_reframe(view, axis, step.a, draw(1, size + 2));
  } else if (step.kind == FLIP) {
    step.a = size - 1;
    step.made = kiln_flip(view, axis);
  } else if (step.kind == EMBED) {
    step.a = draw(1, 3), step.b = draw(1, 2);
    const int64_t taps = draw(1, kiln_min(3, (size - 1) / step.b + 1));
    const kiln_tuple shape = KILN_TUPLE((size - 1 - (taps - 1) * step.b) / step.a + 1, taps);
    step.made = kiln_embed(view, axis, kiln_layout_of(shape, KILN_TUPLE(step.a, step.b)));
  } else if (step.kind == UNMERGE) {
    for (step.a = 1, step.b = draw(1, size); size % step.b != 0;)
      step.b--;
    step.made = kiln_unmerge(view, axis, KILN_TUPLE(step.b, size / step.b));
  } else {
    if (draw(0, 1))
      kiln_set_extent(view, axis, kiln_extent_of(size));
    step.made = kiln_merge(view, step.used);
  }
  CHECK_THAT(!view->fault, "%s", view->fault);
  return step;
}

static chain random_chain(void) {
  kiln_tuple shape = kiln_flat((int)draw(1, 4)), strides = shape;
  for (int i = 0; i < shape.leaves; i++)
    shape.at[i] = draw(1, 7), strides.at[i] = draw(0, 500);
  chain made = {.layout = kiln_layout_of(shape, strides), .count = (int)draw(1, 8)};
  made.view = kiln_view_of(made.layout);
  for (int i = 0; i < made.count; i++)
    made.steps[i] = add_transform(&made.view);
  return made;
}

/* Undoes the transforms one by one, and stops at the first value that is out of range. */
static kiln_place plain_place(const chain *of, kiln_tuple coord) {
  int64_t value[KILN_VIEW_AXES + 1] = {0}, offset = 0;
  if (!kiln_inside(kiln_view_shape(&of->view), coord))
    return (kiln_place){0, false};
  for (int axis = 0, i = 0; axis < of->view.count; axis++)
    value[axis] = of->view.open >> axis & 1 ? coord.at[i++] : 0;
  for (int s = of->count - 1; s >= 0; s--) {
    const transform step = of->steps[s];
    int64_t rest = step.kind <= REFRAME ? value[step.made] + step.a
                   : step.kind == FLIP  ? step.a - value[step.made]
                   : step.kind == MERGE ? value[step.made]
                                        : value[step.made] * step.a + value[step.made + 1] * step.b;
    if (rest < 0)
      return (kiln_place){0, false};
    for (int i = 0; i < step.used.leaves; i++) {
      const int64_t size = kiln_axis_size(&of->view, (int)step.used.at[i]);
      value[step.used.at[i]] = rest % size;
      rest /= size;
    }
    if (rest != 0)
      return (kiln_place){0, false};
  }
  for (int i = 0; i < of->layout.shape.leaves; i++)
    offset += value[i] * of->layout.stride[i];
  return (kiln_place){offset, true};
}

static kiln_tuple random_coord(kiln_tuple shape, int beyond) {
  for (int i = 0; i < shape.leaves; i++)
    shape.at[i] = draw(0, shape.at[i] - 1 + beyond);
  return shape;
}

static bool same_place(kiln_place a, kiln_place b) {
  return a.valid == b.valid && (!a.valid || a.offset == b.offset);
}

TEST(chains_equal_the_plain_formula) {
  int seen[2] = {0};
  for (int round = 0; round < 3000; round++) {
    const chain made = random_chain();
    const kiln_tensor tensor = kiln_tensor_through(NULL, 4, KILN_GLOBAL, &made.view);
    for (int sample = 0; sample < 30; sample++) {
      const kiln_tuple coord = random_coord(tensor.shape, 0);
      const kiln_place wanted = plain_place(&made, coord);
      CHECK_THAT(same_place(kiln_locate(&tensor, coord), wanted), "round %d", round);
      seen[wanted.valid]++;
    }
  }
  CHECK(seen[false] > 10000 && seen[true] > 10000);
}

TEST(a_moved_window_equals_the_plain_formula) {
  for (int round = 0; round < 3000; round++) {
    const chain made = random_chain();
    const kiln_tuple shape = kiln_view_shape(&made.view);
    kiln_tuple at = random_coord(shape, 0);
    kiln_window window = kiln_window_at(&made.view, at);
    for (int move = 0; move < 30; move++) {
      const kiln_tuple next = random_coord(shape, move % 3 == 0);
      kiln_tuple by = next;
      for (int i = 0; i < by.leaves; i++)
        by.at[i] -= at.at[i];
      kiln_window_move(&made.view, &window, by);
      at = next;
      CHECK_THAT(same_place(kiln_window_place(&made.view, &window), plain_place(&made, at)),
                 "round %d, move %d", round, move);
    }
  }
}
