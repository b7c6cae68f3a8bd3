/* Softmax and cross-entropy problems. */
#include <string.h>

#include "rows/check/shapes.h"

static kiln_string result_for(kiln_suite *to, const rows_shape *shape, const char *type,
                              const char *first) {
  const kiln_string own = drawn_type(to, "result_type");
  const bool in_place = strcmp(own.text, type) == 0 && kiln_draw(to, 0, 3) == 0;
  return in_place ? kiln_format("same:%s", first) : drawn_tensor(to, shape, own.text);
}

/* It is the same for all rows, or for the first axis, or has every element. */
static kiln_string mask_for(kiln_suite *to, rows_shape shape) {
  const bool any = !*kiln_parameter(&to->of, "second_type", 0).text;
  const kiln_string type =
      any && kiln_draw(to, 0, 1) ? kiln_format("bool") : drawn_type(to, "second_type");
  shape.sizes[0] =
      kiln_draw(to, 0, 1) && (shape.loose || !(shape.reduced & 1)) ? 1 : shape.sizes[0];
  return drawn_tensor(to, &shape, type.text);
}

static void write_softmax(kiln_suite *to, const rows_shape *shape, bool backward) {
  const kiln_string type = drawn_type(to, "x_type");
  kiln_string line = kiln_format("%s %s=%s", to->of.op, backward ? "y" : "x",
                                 drawn_tensor(to, shape, type.text).text);
  if (backward)
    kiln_extend(&line, " dy=%s", drawn_tensor(to, shape, drawn_type(to, "second_type").text).text);
  else if (has_optional(to, "mask"))
    kiln_extend(&line, " mask=%s", mask_for(to, *shape).text);
  kiln_extend(&line, " %s=%s", backward ? "dx" : "y",
              result_for(to, shape, type.text, backward ? "y" : "x").text);
  kiln_extend(&line, " reduce=%s log=%s", reduced_axes(shape).text,
              kiln_draw(to, 0, 2) ? "no" : "yes");
  kiln_offer(to, "%s scale=%s", line.text, kiln_draw(to, 0, 1) ? "1" : "-0.3");
}

static void write_loss(kiln_suite *to, const rows_shape *shape, bool backward) {
  const kiln_string type = drawn_type(to, "x_type");
  kiln_string line = kiln_format("%s x=%s", to->of.op, drawn_tensor(to, shape, type.text).text);
  if (backward)
    kiln_extend(&line, " dx=%s", result_for(to, shape, type.text, "x").text);
  if (kiln_draw(to, 0, 2) == 0)
    kiln_extend(&line, " target=i32 %s=%s ignore=1", backward ? "dloss" : "loss", type.text);
  kiln_offer(to, "%s smoothing=%s", line.text, kiln_draw(to, 0, 1) ? "0" : "0.125");
}

static void write_line(kiln_suite *to, rows_shape shape) {
  (strstr(to->of.op, "softmax") ? write_softmax : write_loss)(to, &shape,
                                                              strstr(to->of.op, "_bwd"));
}

ROWS_PROBLEMS(softmax, write_line);
