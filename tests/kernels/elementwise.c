/* Every elementwise instance, on problems made from its own parameters. */
#include <stdio.h>

#include "support/sweep.h"

static const char *const types[] = {"f64", "f32", "f16", "bf16", "i32", "i8"};

/* What follows the type: for the first input, the other inputs, and the outputs. */
typedef struct shapes {
  word first, others, outputs, options;
} shapes;

#define WORD(...)                                                                                  \
  ({                                                                                               \
    word made;                                                                                     \
    snprintf(made.text, sizeof made.text, __VA_ARGS__);                                            \
    made;                                                                                          \
  })

static void offer_shapes(sweep *to, shapes all) {
  const kiln_function *function = to->instance->function;
  char line[4096];
  int used = snprintf(line, sizeof line, "elementwise fn=%s %s", function->name, all.options.text);
  for (int t = 0; t < function->input_count + function->output_count; t++) {
    const int o = t - function->input_count;
    const word listed = parameter(to->instance, "type", t);
    const word *shape = t == 0 ? &all.first : o < 0 ? &all.others : &all.outputs;
    used += snprintf(line + used, sizeof line - (size_t)used, " %s=%s:%s",
                     o < 0 ? function->inputs[t] : function->outputs[o],
                     *listed.text ? listed.text : types[draw(0, COUNT(types) - 1)], shape->text);
  }
  for (int i = 0; i < function->scalar_count; i++)
    used += snprintf(line + used, sizeof line - (size_t)used, " %s=%g", function->scalars[i],
                     i % 2 ? 0.3 : -3.0);
  offer(to, "%s", line);
}

static void offer_alike(sweep *to, word shape) {
  offer_shapes(to, (shapes){.first = shape, .others = shape, .outputs = shape});
}

static void offer_in_place(sweep *to, long size) {
  const kiln_function *function = to->instance->function;
  const word type = parameter(to->instance, "type", 0);
  char line[1024] = "";
  for (int i = 0, used = 0; i < function->input_count; i++)
    used += snprintf(line + used, sizeof line - (size_t)used, " %s=%s:%ld", function->inputs[i],
                     *type.text ? type.text : "f16", size);
  offer(to, "elementwise fn=%s%s %s=same:%s", function->name, line, function->outputs[0],
        function->inputs[0]);
}

/* A shape in a random order, perhaps with padded rows and an offset. */
static word draw_tensor(int rank, const int64_t *shape, const int64_t *order, long vector,
                        bool may_broadcast) {
  int64_t strides[KILN_MAX_RANK], own_order[KILN_MAX_RANK], stride = draw(0, 15) ? 1 : 2;
  draw_permutation(rank, own_order);
  order = draw(0, 2) ? order : own_order;
  for (int i = rank - 1; i >= 0; i--) {
    const bool broadcast = may_broadcast && draw(0, 5) == 0;
    strides[order[i]] = broadcast ? 0 : stride;
    stride = broadcast ? stride : stride * shape[order[i]] + (draw(0, 4) ? 0 : vector);
  }
  return WORD("%.40s:%.60s+%d", joined(shape, rank, 'x').text, joined(strides, rank, ',').text,
              draw(0, 5) ? 0 : (int)draw(1, 17));
}

static void offer_random(sweep *to, long vector, bool turned) {
  const int rank = (int)draw(1 + turned, draw(0, 2) ? 4 : KILN_MAX_RANK);
  int64_t shape[KILN_MAX_RANK], order[KILN_MAX_RANK], other_order[KILN_MAX_RANK], room = 6000;
  const long unit = draw(0, 1) ? vector : 1;
  for (int i = 0; i < rank; i++) {
    const int64_t most = rank > 4 ? 3 : rank > 2 ? 20 : 90;
    shape[i] = rank <= 4 && room >= 2 * unit ? (draw(1, most) / unit + 1) * unit : draw(1, 3);
    shape[i] = shape[i] <= room ? shape[i] : 1;
    room /= shape[i];
  }
  draw_permutation(rank, order);
  draw_permutation(rank, other_order);
  offer_shapes(to,
               (shapes){.first = draw_tensor(rank, shape, turned ? other_order : order, unit, true),
                        .others = draw_tensor(rank, shape, order, unit, true),
                        .outputs = draw_tensor(rank, shape, order, unit, false)});
}

static long widest_vector(const kiln_instance *instance) {
  long widest = 1;
  for (int t = 0; t < instance->function->input_count + instance->function->output_count; t++)
    widest = number(instance, "vector", t, 8) > widest ? number(instance, "vector", t, 8) : widest;
  return widest;
}

static void visit_linear(sweep *to) {
  const long v = widest_vector(to->instance);
  const long tile =
      number(to->instance, "piece", 0,
             number(to->instance, "block", 0, 256) * number(to->instance, "elements", 0, 1));
  const long sizes[] = {0, 1, v + 1, tile - 1, tile, tile + 1, 4 * tile + v + 3};
  for (int i = 0; i < COUNT(sizes); i++)
    offer_alike(to, WORD("%ld", sizes[i]));
  offer_alike(to, WORD("scalar"));
  offer_alike(to, WORD("%ld+1", tile + 5));
  offer_alike(to, WORD("%ld+%ld", tile + 5, v));
  offer_alike(to, WORD("37x%ld:%ld,1", 5 * v, 6 * v));
  offer_alike(to, WORD("2x3x2x3x%ld:999,320,128,32,1", v));
  offer_in_place(to, tile + v + 1);
  /* A row, a column, one value, and a channel of odd planes. */
  const word whole = WORD("23x%ld", 9 * v);
  const word parts[] = {WORD("%ld", 9 * v), WORD("23x1"), WORD("scalar")};
  for (int i = 0; i < COUNT(parts); i++) {
    offer_shapes(to, (shapes){.first = whole, .others = parts[i], .outputs = whole});
    offer_shapes(to, (shapes){.first = parts[i], .others = whole, .outputs = whole});
  }
  offer_shapes(to, (shapes){.first = {"11x1x1"}, .others = {"3x11x7x7"}, .outputs = {"3x11x7x7"}});
  for (int i = 0; i < 16; i++)
    offer_random(to, v, false);
}

static void offer_transpose(sweep *to, long batch, long a, long b, int offset) {
  const word turned = WORD("%ldx%ldx%ld@0,2,1+%d", batch, a, b, offset),
             plain = WORD("%ldx%ldx%ld+%d", batch, a, b, 3 * offset);
  const word others[] = {turned, plain, WORD("%ldx1", a), WORD("%ld", b)};
  offer_shapes(
      to,
      (shapes){.first = turned, .others = others[draw(0, COUNT(others) - 1)], .outputs = plain});
}

static void visit_transposing(sweep *to) {
  const long v = widest_vector(to->instance);
  const long a = number(to->instance, "tile", 0, 64), b = number(to->instance, "tile", 1, 64);
  const long sides[][2] = {{a, b},         {a - 1, b + 1},     {a + 1, b - 1},     {a - v, b + v},
                           {a + v, b - v}, {2 * a + v, 2 * v}, {2 * v, 2 * b + v}, {2, 700},
                           {3, 701},       {4, 700},           {700, 2},           {701, 3},
                           {700, 4},       {49, 200},          {200, 49},          {131, 203}};
  for (int i = 0; i < COUNT(sides); i++)
    offer_transpose(to, sides[i][0] * sides[i][1] < 10000 ? 2 : 1, sides[i][0], sides[i][1], 0);
  offer_transpose(to, 7, 3 * v, 2 * v, 0);
  offer_transpose(to, 0, a, b, 0);
  offer_transpose(to, 1, a, b, 1);
  offer_transpose(to, 2, 333, 3, 5);
  const word deep = WORD("%ldx2x3x2x2x%ld", v, 2 * v);
  offer_shapes(to, (shapes){deep, deep, WORD("%ldx2x2x3x2x%ld", 2 * v, v), {"perm=5,4,3,2,1,0"}});
  for (int i = 0; i < 16; i++)
    offer_random(to, v, true);
}

static void visit_general(sweep *to) {
  visit_linear(to);
  visit_transposing(to);
}

static bool on_cpu(void) {
  return kiln_device_describe(test_device())->level != NULL;
}

TEST(streams) {
  sweep_algorithm(on_cpu() ? "elementwise/cpu_stream" : "elementwise/stream", 8, visit_linear);
}

TEST(transposes) {
  sweep_algorithm(on_cpu() ? "elementwise/cpu_tiled" : "elementwise/tiled", 5, visit_transposing);
  if (!on_cpu())
    sweep_algorithm("elementwise/ragged", 16, visit_transposing);
}

TEST(general_instances) {
  sweep_algorithm(on_cpu() ? "elementwise/cpu_general" : "elementwise/general", 60, visit_general);
}
