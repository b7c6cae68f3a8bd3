#include "rows/check/shapes.h"

#include <string.h>

kiln_string drawn_type(kiln_suite *of, const char *parameter) {
  static const char *const floats[] = {"f32", "f32", "f16", "bf16", "f64"};
  kiln_string type = kiln_parameter(&of->of, parameter, 0);
  type = *type.text ? type : kiln_parameter(&of->of, "type", 0);
  return *type.text ? type : kiln_format("%s", floats[kiln_draw(of, 0, 3 + of->of.general)]);
}

kiln_string drawn_tensor(kiln_suite *of, const rows_shape *shape, const char *type) {
  int64_t order[KILN_MAX_RANK];
  memcpy(order, shape->order, sizeof order);
  if (shape->loose && kiln_draw(of, 0, 2) == 0)
    kiln_random_permutation(&of->random, shape->rank, order);
  const bool offset = shape->loose && kiln_draw(of, 0, 3) == 0;
  return kiln_format("%s:%s@%s%s", type, kiln_join(shape->sizes, shape->rank, 'x').text,
                     kiln_join(order, shape->rank, ',').text, offset ? "+1" : "");
}

kiln_string reduced_axes(const rows_shape *shape) {
  int64_t axes[KILN_MAX_RANK];
  int count = 0;
  for (int axis = 0; axis < shape->rank; axis++)
    if (shape->reduced >> axis & 1)
      axes[count++] = axis;
  return count > 0 ? kiln_join(axes, count, ',') : kiln_format("none");
}

bool has_optional(kiln_suite *of, const char *name) {
  const kiln_string fixed = kiln_parameter(&of->of, name, 0);
  return *fixed.text ? strcmp(fixed.text, "true") == 0 : kiln_draw(of, 0, 1);
}

kiln_string rows_parameters_for(kiln_type type) {
  return kiln_type_is_float(type) ? kiln_format("type=%s", kiln_type_name(type))
                                  : kiln_format("%s", "");
}

/* Rows of `length`, with `outer` of them before and `inner` after in memory. */
static rows_shape packed(int64_t outer, int64_t length, int64_t inner) {
  return (rows_shape){3, {outer, length, inner}, {0, 1, 2}, .reduced = 2};
}

static void offer_large(kiln_suite *to, rows_writer *write, rows_shape shape) {
  if (to->size == KILN_SUITE_WIDE)
    write(to, shape);
}

/* Few rows get more threads each, so only many rows leave a short one its few. */
static void offer_along(kiln_suite *to, rows_writer *write, int64_t vector, int64_t depth,
                        int64_t block) {
  const int64_t slice = vector * depth, tile = slice * block,
                cluster = kiln_parameter_number(&to->of, "cluster", 0, 1);
  const int64_t odd = kiln_parameter_is(&to->of, "ragged", "true") ? 3 : 0;
  const bool small = to->size == KILN_SUITE_SMALL;
  const int64_t shapes[][2] = {{5, odd ? 2 : vector},
                               {small ? 70 : 300, 3 * vector + odd},
                               {9, 5 * slice + vector - odd},
                               {3, 70 * vector + odd},
                               {2, tile - vector + odd},
                               {2, tile + vector - odd},
                               {1, tile},
                               {2, (cluster + 1) * tile + 9 * vector + odd}};
  for (int i = 0; i < KILN_COUNT(shapes) - 2 * small; i++)
    write(to, packed(shapes[i][0], shapes[i][1], 1));
  if (kiln_parameter_number(&to->of, "rank", 0, 1) > 1)
    write(to, (rows_shape){3, {7, 3, 11 * vector}, {0, 1, 2}, .reduced = 5});
  if (vector == 1)
    write(to, packed(2, 37, 19));
  offer_large(to, write, packed(50001, 3 * vector + odd, 1));
  offer_large(to, write, packed(1201, 40 * slice - vector + odd, 1));
}

static void offer_across(kiln_suite *to, rows_writer *write, int64_t vector, int64_t depth,
                         int64_t block) {
  const bool small = to->size == KILN_SUITE_SMALL;
  const int64_t shapes[][3] = {{1, 2, 2 * vector},
                               {3, depth + 1, 5 * vector},
                               {2, 3 * depth - 1, 37 * vector},
                               {1, 8 * depth, 70 * vector},
                               {1, block * depth / 2 + 3, 3 * vector},
                               {2, block * depth + 5, 18 * vector}};
  for (int i = 0; i < KILN_COUNT(shapes) - small; i++)
    write(to, packed(shapes[i][0], shapes[i][1], shapes[i][2]));
  offer_large(to, write, packed(3, 2 * depth + 1, 15001 * vector));
  offer_large(to, write, packed(1, 40001, 12 * vector));
}

void offer_tile_edges(kiln_suite *to, rows_writer *write) {
  const int64_t vector = kiln_parameter_number(&to->of, "vector", 0, 1),
                depth = kiln_parameter_number(&to->of, "depth", 0, 1),
                block = kiln_parameter_number(&to->of, "block", 0, 1);
  (kiln_parameter_is(&to->of, "vector_dim", "m") ? offer_across : offer_along)(to, write, vector,
                                                                               depth, block);
  /* It must refuse this, or else get it right. */
  rows_shape odd = packed(3, 4 * vector, 1);
  odd.loose = true;
  write(to, odd);
}

void offer_any_shapes(kiln_suite *to, rows_writer *write) {
  const bool small = to->size == KILN_SUITE_SMALL;
  /* Instances that differ only in their function need few shapes each. */
  const bool plain = strcmp(to->of.function, "copy") == 0;
  for (int round = 0; round < (small || !plain ? 8 : 40); round++) {
    rows_shape shape = {.rank = (int)kiln_draw(to, 1, 5), .loose = true};
    const int64_t longest = kiln_draw(to, 0, shape.rank - 1);
    for (int axis = 0; axis < shape.rank; axis++)
      shape.sizes[axis] = kiln_draw(to, 1, axis != longest ? 3 : small ? 20 : 300);
    kiln_random_permutation(&to->random, shape.rank, shape.order);
    shape.reduced = (unsigned)kiln_draw(to, 0, (1 << shape.rank) - 1);
    write(to, shape);
  }
  const int64_t shapes[][3] = {{5, 67, 1}, {2, 35, 21},  {0, 5, 1},     {3, 0, 1},    {1, 1100, 1},
                               {70, 9, 1}, {1, 70, 300}, {2, 70001, 1}, {1, 9001, 18}};
  for (int i = 0; i < KILN_COUNT(shapes) - (small || !plain ? 3 : 0); i++)
    write(to, packed(shapes[i][0], shapes[i][1], shapes[i][2]));
}
