/* Problems of layer, RMS and group norm. */
#include <string.h>

#include "rows/check/shapes.h"

/* A group norm's rows are its channels. Returns a number of groups that divides them. */
static int64_t make_images(kiln_suite *to, rows_shape *shape) {
  const int64_t outer = shape->sizes[0], length = shape->sizes[1], inner = shape->sizes[2];
  if (shape->rank == 1)
    *shape = (rows_shape){2, {2, outer}, {0, 1}, .loose = shape->loose};
  else if (shape->rank == 3 && shape->reduced == 2 && inner == 1)
    *shape = (rows_shape){3, {outer < 10 ? 2 : 1, outer, length}, {0, 1, 2}, .loose = shape->loose};
  else if (shape->rank == 3 && shape->reduced == 2)
    *shape = (rows_shape){3, {outer, inner, length}, {0, 2, 1}, .loose = shape->loose};
  int64_t divisor = kiln_draw(to, 1, 12);
  while (shape->sizes[1] % divisor != 0)
    divisor--;
  /* A block has room only for groups of a few channels. */
  const bool few_groups = strcmp(to->of.algorithm, "block") != 0 && kiln_draw(to, 0, 1);
  return few_groups || shape->sizes[1] == 0 ? divisor : shape->sizes[1] / divisor;
}

static void add_tensor(kiln_suite *to, kiln_string *line, const rows_shape *shape, const char *name,
                       const char *parameter) {
  kiln_extend(line, " %s=%s", name, drawn_tensor(to, shape, drawn_type(to, parameter).text).text);
}

static void add_forward(kiln_suite *to, kiln_string *line, const rows_shape *shape, bool grouped) {
  add_tensor(to, line, shape, "y", "result_type");
  if (!grouped && has_optional(to, "residual")) {
    add_tensor(to, line, shape, "residual", "second_type");
    if (kiln_draw(to, 0, 1))
      add_tensor(to, line, shape, "sum", "second_type");
    else
      kiln_extend(line, " sum=same:residual");
  }
  if (!strstr(to->of.op, "rms") && kiln_draw(to, 0, 3) > 0)
    kiln_extend(line, " bias=%s", drawn_type(to, "scale_type").text);
  kiln_extend(line, " fn=%s", to->function->name);
  for (int i = 1; i < to->function->input_count; i++)
    add_tensor(to, line, shape, kiln_format("fn.%s", to->function->inputs[i]).text, "result_type");
  for (int i = 0; i < to->function->scalar_count; i++)
    kiln_extend(line, " fn.%s=%g", to->function->scalars[i], 0.75 * (i + 2));
}

static void add_backward(kiln_suite *to, kiln_string *line, const rows_shape *shape, bool grouped) {
  const kiln_string dy = drawn_type(to, "second_type"), dx = drawn_type(to, "result_type");
  kiln_extend(line, " dy=%s", drawn_tensor(to, shape, dy.text).text);
  const bool in_place = strcmp(dy.text, dx.text) == 0 && kiln_draw(to, 0, 3) == 0;
  kiln_extend(line, " dx=%s", in_place ? "same:dy" : drawn_tensor(to, shape, dx.text).text);
  if (!grouped && has_optional(to, "dsum"))
    add_tensor(to, line, shape, "dsum", "result_type");
}

static void write_line(kiln_suite *to, rows_shape shape) {
  const bool grouped = strstr(to->of.op, "group"), backward = strstr(to->of.op, "_bwd");
  kiln_string line = grouped ? kiln_format("groups=%" PRId64, make_images(to, &shape))
                             : kiln_format("reduce=%s", reduced_axes(&shape).text);
  add_tensor(to, &line, &shape, "x", "x_type");
  (backward ? add_backward : add_forward)(to, &line, &shape, grouped);
  /* In f32, dscale shows errors that a narrow type would round away. */
  if (kiln_draw(to, 0, 4) > 0)
    kiln_extend(&line, " scale=%s%s", drawn_type(to, "scale_type").text,
                backward && kiln_draw(to, 0, 2) ? " dscale=f32" : "");
  kiln_offer(to, "%s %s%s", to->of.op, line.text,
             kiln_draw(to, 0, 3) ? "" : " eps=0.25 inv_std=bf16");
}

ROWS_PROBLEMS(norm, write_line);
