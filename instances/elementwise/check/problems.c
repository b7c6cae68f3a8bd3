/* Elementwise problems. */
#include <string.h>

#include "kiln/check.h"

/* What follows the type: for the first input, the other inputs, and the outputs. */
typedef struct shapes {
  kiln_string first, others, outputs, options;
} shapes;

/* Of whole bytes. */
static const char *any_type(kiln_suite *to) {
  kiln_type type = KILN_NO_TYPE;
  while (kiln_type_size(type) == 0)
    type = (kiln_type)kiln_draw(to, 1, KILN_TYPE_COUNT);
  return kiln_type_name(type);
}

static void offer_shapes(kiln_suite *to, shapes all) {
  const kiln_function *function = to->function;
  kiln_string line = {""};
  for (int t = 0; t < function->input_count + function->output_count; t++) {
    const int o = t - function->input_count;
    const kiln_string listed = kiln_parameter(&to->of, "type", t);
    const kiln_string *shape = t == 0 ? &all.first : o < 0 ? &all.others : &all.outputs;
    kiln_extend(&line, " %s=%s:%s", o < 0 ? function->inputs[t] : function->outputs[o],
                *listed.text ? listed.text : any_type(to), shape->text);
  }
  for (int i = 0; i < function->scalar_count; i++)
    kiln_extend(&line, " %s=%g", function->scalars[i], i % 2 ? 0.3 : -3.0);
  kiln_offer(to, "elementwise fn=%s %s%s", function->name, all.options.text, line.text);
}

static void offer_alike(kiln_suite *to, kiln_string shape) {
  offer_shapes(to, (shapes){.first = shape, .others = shape, .outputs = shape});
}

static void offer_in_place(kiln_suite *to, long size) {
  const kiln_function *function = to->function;
  const kiln_string type = kiln_parameter(&to->of, "type", 0);
  kiln_string line = {""};
  for (int i = 0; i < function->input_count; i++)
    kiln_extend(&line, " %s=%s:%ld", function->inputs[i], *type.text ? type.text : "f16", size);
  kiln_offer(to, "elementwise fn=%s%s %s=same:%s", function->name, line.text, function->outputs[0],
             function->inputs[0]);
}

/* A shape in a random order, perhaps with padded rows and an offset. */
static kiln_string draw_tensor(kiln_suite *to, int rank, const int64_t *shape, const int64_t *order,
                               long vector, bool may_broadcast) {
  int64_t strides[KILN_MAX_RANK], own_order[KILN_MAX_RANK], stride = kiln_draw(to, 0, 15) ? 1 : 2;
  kiln_random_permutation(&to->random, rank, own_order);
  order = kiln_draw(to, 0, 2) ? order : own_order;
  for (int i = rank; i-- > 0;) {
    const bool broadcast = may_broadcast && kiln_draw(to, 0, 5) == 0;
    strides[order[i]] = broadcast ? 0 : stride;
    stride = broadcast ? stride : stride * shape[order[i]] + (kiln_draw(to, 0, 4) ? 0 : vector);
  }
  return kiln_format("%s:%s+%d", kiln_join(shape, rank, 'x').text,
                     kiln_join(strides, rank, ',').text,
                     kiln_draw(to, 0, 5) ? 0 : (int)kiln_draw(to, 1, 17));
}

static void offer_random(kiln_suite *to, long vector, bool transposed) {
  const int rank = (int)kiln_draw(to, 1 + transposed, kiln_draw(to, 0, 2) ? 4 : KILN_MAX_RANK);
  int64_t shape[KILN_MAX_RANK], order[KILN_MAX_RANK], other_order[KILN_MAX_RANK];
  int64_t room = to->size == KILN_SUITE_SMALL ? 2500 : 6000;
  const long unit = kiln_draw(to, 0, 1) ? vector : 1;
  for (int i = 0; i < rank; i++) {
    const int64_t most = rank > 4 ? 3 : rank > 2 ? 20 : 90;
    shape[i] = rank <= 4 && room >= 2 * unit ? (kiln_draw(to, 1, most) / unit + 1) * unit
                                             : kiln_draw(to, 1, 3);
    shape[i] = shape[i] <= room ? shape[i] : 1;
    room /= shape[i];
  }
  kiln_random_permutation(&to->random, rank, order);
  kiln_random_permutation(&to->random, rank, other_order);
  const kiln_string first =
      draw_tensor(to, rank, shape, transposed ? other_order : order, unit, true);
  const kiln_string others = draw_tensor(to, rank, shape, order, unit, true);
  const kiln_string outputs = draw_tensor(to, rank, shape, order, unit, false);
  offer_shapes(to, (shapes){.first = first, .others = others, .outputs = outputs});
}

static long widest_vector(const kiln_suite *to) {
  long widest = 1;
  for (int t = 0; t < to->function->input_count + to->function->output_count; t++)
    widest = kiln_parameter_number(&to->of, "vector", t, 8) > widest
                 ? kiln_parameter_number(&to->of, "vector", t, 8)
                 : widest;
  return widest;
}

static void make_linear(kiln_suite *to) {
  const long v = widest_vector(to);
  const long tile = kiln_parameter_number(&to->of, "piece", 0,
                                          kiln_parameter_number(&to->of, "block", 0, 256) *
                                              kiln_parameter_number(&to->of, "elements", 0, 1));
  const long sizes[] = {0, 1, v + 1, tile - 1, tile, tile + 1, 4 * tile + v + 3};
  for (int i = 0; i < KILN_COUNT(sizes); i++)
    offer_alike(to, kiln_format("%ld", sizes[i]));
  offer_alike(to, kiln_format("scalar"));
  offer_alike(to, kiln_format("%ld+1", tile + 5));
  offer_alike(to, kiln_format("%ld+%ld", tile + 5, v));
  offer_alike(to, kiln_format("37x%ld:%ld,1", 5 * v, 6 * v));
  offer_alike(to, kiln_format("2x3x2x3x%ld:999,320,128,32,1", v));
  offer_in_place(to, tile + v + 1);
  /* A row, a column, one value, and a channel of odd planes. */
  const kiln_string whole = kiln_format("23x%ld", 9 * v);
  const kiln_string parts[] = {kiln_format("%ld", 9 * v), kiln_format("23x1"),
                               kiln_format("scalar")};
  for (int i = 0; i < KILN_COUNT(parts); i++) {
    offer_shapes(to, (shapes){.first = whole, .others = parts[i], .outputs = whole});
    offer_shapes(to, (shapes){.first = parts[i], .others = whole, .outputs = whole});
  }
  offer_shapes(to, (shapes){.first = {"11x1x1"}, .others = {"3x11x7x7"}, .outputs = {"3x11x7x7"}});
  for (int i = 0; i < 16; i++)
    offer_random(to, v, false);
}

static void offer_transpose(kiln_suite *to, long batch, long a, long b, int offset) {
  const kiln_string transposed = kiln_format("%ldx%ldx%ld@0,2,1+%d", batch, a, b, offset),
                    plain = kiln_format("%ldx%ldx%ld+%d", batch, a, b, 3 * offset);
  const kiln_string others[] = {transposed, plain, kiln_format("%ldx1", a), kiln_format("%ld", b)};
  offer_shapes(to, (shapes){.first = transposed,
                            .others = others[kiln_draw(to, 0, KILN_COUNT(others) - 1)],
                            .outputs = plain});
}

static void make_transposing(kiln_suite *to) {
  const long v = widest_vector(to);
  const long a = kiln_parameter_number(&to->of, "tile", 0, 64),
             b = kiln_parameter_number(&to->of, "tile", 1, 64);
  /* A ragged block takes a long run of a narrow matrix, where a tile would be mostly empty. */
  const bool small = to->size == KILN_SUITE_SMALL, ragged = strcmp(to->of.algorithm, "ragged") == 0;
  const long run = small && !ragged ? 132 : 700, wide = small ? 72 : 200;
  const long sides[][2] = {
      {a, b},         {a - 1, b + 1},     {a + 1, b - 1},     {a - v, b + v},
      {a + v, b - v}, {2 * a + v, 2 * v}, {2 * v, 2 * b + v}, {2, run},
      {3, run + 1},   {4, run},           {run, 2},           {run + 1, 3},
      {run, 4},       {49, wide},         {wide, 49},         {small ? 67 : 131, wide + 3}};
  for (int i = 0; i < KILN_COUNT(sides); i++)
    offer_transpose(to, sides[i][0] * sides[i][1] < (small ? 3000 : 10000) ? 2 : 1, sides[i][0],
                    sides[i][1], 0);
  offer_transpose(to, 7, 3 * v, 2 * v, 0);
  offer_transpose(to, 0, a, b, 0);
  offer_transpose(to, 1, a, b, 1);
  offer_transpose(to, 2, 333, 3, 5);
  const kiln_string deep = kiln_format("%ldx2x3x2x2x%ld", v, 2 * v);
  offer_shapes(
      to, (shapes){deep, deep, kiln_format("%ldx2x2x3x2x%ld", 2 * v, v), {"perm=5,4,3,2,1,0"}});
  for (int i = 0; i < 16; i++)
    offer_random(to, v, true);
}

static void make_general(kiln_suite *to) {
  make_linear(to);
  make_transposing(to);
}

/* Rows of odd lengths share bytes with their neighbours. */
static void make_nibbles(kiln_suite *to) {
  static const char *const nibbles[] = {"i4", "u4", "f4e2m1"};
  static const char *const layouts[][2] = {{"8", "8"},
                                           {"8200", "8200"},
                                           {"37x40:48,1", "37x40"},
                                           {"3x5x16", "3x5x16:128,24,1"},
                                           {"0", "0"},
                                           {"1", "1"},
                                           {"4099+2", "4099+6"},
                                           {"7x9", "7x9:11,1"},
                                           {"33x17@1,0", "33x17"},
                                           {"21", "5x21"},
                                           {"3x2x5x3@2,0,3,1", "3x2x5x3@1,3,0,2"}};
  const kiln_string x = kiln_parameter(&to->of, "x_type", 0),
                    y = kiln_parameter(&to->of, "y_type", 0);
  for (int i = 0; i < KILN_COUNT(layouts) * (to->of.general ? 4 : 1); i++) {
    const char *types[] = {nibbles[kiln_draw(to, 0, 2)],
                           kiln_type_name((kiln_type)kiln_draw(to, 1, KILN_TYPE_COUNT))};
    const char *const *own = layouts[i % KILN_COUNT(layouts)];
    kiln_offer(to, "elementwise fn=copy x=%s:%s y=%s:%s", *x.text ? x.text : types[i % 2], own[0],
               *y.text ? y.text : types[1 - i % 2], own[1]);
  }
}

static kiln_string parameters_for(kiln_type type) {
  return kiln_type_size(type) ? kiln_format("type=%s", kiln_type_name(type))
                              : kiln_format("%s", "");
}

static const kiln_maker makers[] = {{"stream", make_linear, 8},
                                    {"cpu_stream", make_linear, 8},
                                    {"tiled", make_transposing, 5},
                                    {"cpu_tiled", make_transposing, 5},
                                    {"ragged", make_transposing, 16},
                                    {"nibbles", make_nibbles, 4},
                                    {"nibbles_general", make_nibbles, 1},
                                    {"cpu_nibbles", make_nibbles, 1},
                                    {NULL, make_general, 1}};

const kiln_problems elementwise_problems = {makers, parameters_for};
