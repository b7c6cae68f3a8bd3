/* Problems of `reduce`. */
#include <string.h>

#include "rows/check/shapes.h"

/* Each kind, after the `kind` of the instances that serve it. */
static const char *const kinds[][2] = {
    {"sum", "sum"},       {"sum", "mean"},      {"sum", "norm1"}, {"sum", "norm2"},
    {"prod", "prod"},     {"max", "max"},       {"max", "min"},   {"max", "absmax"},
    {"argmax", "argmax"}, {"argmax", "argmin"}, {"var", "var"},   {"logsumexp", "logsumexp"}};

static bool suits(const kiln_suite *to, const rows_shape *shape, int kind, bool integers) {
  const kiln_string own = kiln_parameter(&to->of, "kind", 0);
  bool empty = false;
  for (int axis = 0; axis < shape->rank; axis++)
    empty |= shape->sizes[axis] == 0;
  if (!*own.text)
    return !(empty && strstr(kinds[kind][0], "max"));
  return strcmp(own.text, kinds[kind][0]) == 0 &&
         !(integers &&
           (strcmp(kinds[kind][1], "mean") == 0 || strcmp(kinds[kind][1], "norm2") == 0));
}

static kiln_string input_type(kiln_suite *to, bool integers) {
  static const char *const names[] = {"i32", "i8", "u8", "bool", "i64"};
  /* A function's reference is in f64, which cannot hold every i64. */
  const bool plain = to->function->step_count == 1;
  return integers && to->of.general ? kiln_format("%s", names[kiln_draw(to, 0, 3 + plain)])
                                    : drawn_type(to, "x_type");
}

static void write_line(kiln_suite *to, rows_shape shape) {
  const bool integers =
      to->of.general
          ? kiln_draw(to, 0, 2) == 0
          : kiln_type_is_integer(kiln_type_from_name(kiln_parameter(&to->of, "type", 0).text));
  int kind = (int)((to->random.seed + (uint64_t)to->count) % (uint64_t)KILN_COUNT(kinds));
  while (!suits(to, &shape, kind, integers))
    kind = (int)kiln_draw(to, 0, KILN_COUNT(kinds) - 1);
  kiln_string line = kiln_format("reduce fn=%s kind=%s reduce=%s", to->function->name,
                                 kinds[kind][1], reduced_axes(&shape).text);
  for (int i = 0; i < to->function->input_count; i++) {
    rows_shape own = shape;
    const char *name = to->function->inputs[i];
    own.sizes[0] = i > 0 && shape.loose && kiln_draw(to, 0, 2) == 0 ? 1 : own.sizes[0];
    kiln_extend(&line, " %s=%s", strcmp(name, "y") == 0 ? "fn.y" : name,
                drawn_tensor(to, &own, input_type(to, integers).text).text);
  }
  for (int i = 0; i < to->function->scalar_count; i++)
    kiln_extend(&line, " %s=%g", to->function->scalars[i], integers ? i + 2 : 0.75 * (i + 2));
  /* In f32, y shows errors that a narrow type would round away. */
  if (!integers && kiln_draw(to, 0, 2) > 0)
    kiln_extend(&line, " y=%s", strstr(kinds[kind][1], "arg") ? "i32" : "f32");
  kiln_offer(to, "%s%s", line.text,
             strcmp(kinds[kind][1], "var") == 0 && kiln_draw(to, 0, 1) ? " correction=1" : "");
}

ROWS_PROBLEMS(reduce, write_line);
