/* Elementwise problems. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftest/maker.h"

static const char *const types[] = {"f64", "f32", "f16", "bf16", "i32", "i8"};

/* What follows the type: for the first input, the other inputs, and the outputs. */
typedef struct shapes {
  word first, others, outputs, options;
} shapes;

static void offer_shapes(suite *to, shapes all) {
  const kiln_problem_info *function = to->function;
  char *text = NULL;
  size_t length = 0;
  FILE *line = or_exit(open_memstream(&text, &length));
  for (int t = 0; t < function->input_count + function->output_count; t++) {
    const int o = t - function->input_count;
    const word listed = parameter(&to->of, "type", t);
    const word *shape = t == 0 ? &all.first : o < 0 ? &all.others : &all.outputs;
    fprintf(line, " %s=%s:%s", o < 0 ? function->inputs[t]->name : function->outputs[o]->name,
            *listed.text ? listed.text : types[draw_for(to, 0, COUNT(types) - 1)], shape->text);
  }
  for (int i = 0; i < function->scalar_count; i++)
    fprintf(line, " %s=%g", function->scalar_names[i], i % 2 ? 0.3 : -3.0);
  fclose(line);
  offer(to, "elementwise fn=%s %s%s", function->function, all.options.text, text);
  free(text);
}

static void offer_alike(suite *to, word shape) {
  offer_shapes(to, (shapes){.first = shape, .others = shape, .outputs = shape});
}

static void offer_in_place(suite *to, long size) {
  const kiln_problem_info *function = to->function;
  const word type = parameter(&to->of, "type", 0);
  char *text = NULL;
  size_t length = 0;
  FILE *line = or_exit(open_memstream(&text, &length));
  for (int i = 0; i < function->input_count; i++)
    fprintf(line, " %s=%s:%ld", function->inputs[i]->name, *type.text ? type.text : "f16", size);
  fclose(line);
  offer(to, "elementwise fn=%s%s %s=same:%s", function->function, text, function->outputs[0]->name,
        function->inputs[0]->name);
  free(text);
}

/* A shape in a random order, perhaps with padded rows and an offset. */
static word draw_tensor(suite *to, int rank, const int64_t *shape, const int64_t *order,
                        long vector, bool may_broadcast) {
  int64_t strides[KILN_MAX_RANK], own_order[KILN_MAX_RANK], stride = draw_for(to, 0, 15) ? 1 : 2;
  roll_permutation(&to->dice, rank, own_order);
  order = draw_for(to, 0, 2) ? order : own_order;
  for (int i = rank; i-- > 0;) {
    const bool broadcast = may_broadcast && draw_for(to, 0, 5) == 0;
    strides[order[i]] = broadcast ? 0 : stride;
    stride = broadcast ? stride : stride * shape[order[i]] + (draw_for(to, 0, 4) ? 0 : vector);
  }
  return word_of("%s:%s+%d", joined(shape, rank, 'x').text, joined(strides, rank, ',').text,
                 draw_for(to, 0, 5) ? 0 : (int)draw_for(to, 1, 17));
}

static void offer_random(suite *to, long vector, bool turned) {
  const int rank = (int)draw_for(to, 1 + turned, draw_for(to, 0, 2) ? 4 : KILN_MAX_RANK);
  int64_t shape[KILN_MAX_RANK], order[KILN_MAX_RANK], other_order[KILN_MAX_RANK];
  int64_t room = to->size == SUITE_SMALL ? 2500 : 6000;
  const long unit = draw_for(to, 0, 1) ? vector : 1;
  for (int i = 0; i < rank; i++) {
    const int64_t most = rank > 4 ? 3 : rank > 2 ? 20 : 90;
    shape[i] = rank <= 4 && room >= 2 * unit ? (draw_for(to, 1, most) / unit + 1) * unit
                                             : draw_for(to, 1, 3);
    shape[i] = shape[i] <= room ? shape[i] : 1;
    room /= shape[i];
  }
  roll_permutation(&to->dice, rank, order);
  roll_permutation(&to->dice, rank, other_order);
  const word first = draw_tensor(to, rank, shape, turned ? other_order : order, unit, true);
  const word others = draw_tensor(to, rank, shape, order, unit, true);
  const word outputs = draw_tensor(to, rank, shape, order, unit, false);
  offer_shapes(to, (shapes){.first = first, .others = others, .outputs = outputs});
}

static long widest_vector(const suite *to) {
  long widest = 1;
  for (int t = 0; t < to->function->input_count + to->function->output_count; t++)
    widest = number(&to->of, "vector", t, 8) > widest ? number(&to->of, "vector", t, 8) : widest;
  return widest;
}

static void make_linear(suite *to) {
  const long v = widest_vector(to);
  const long tile = number(&to->of, "piece", 0,
                           number(&to->of, "block", 0, 256) * number(&to->of, "elements", 0, 1));
  const long sizes[] = {0, 1, v + 1, tile - 1, tile, tile + 1, 4 * tile + v + 3};
  for (int i = 0; i < COUNT(sizes); i++)
    offer_alike(to, word_of("%ld", sizes[i]));
  offer_alike(to, word_of("scalar"));
  offer_alike(to, word_of("%ld+1", tile + 5));
  offer_alike(to, word_of("%ld+%ld", tile + 5, v));
  offer_alike(to, word_of("37x%ld:%ld,1", 5 * v, 6 * v));
  offer_alike(to, word_of("2x3x2x3x%ld:999,320,128,32,1", v));
  offer_in_place(to, tile + v + 1);
  /* A row, a column, one value, and a channel of odd planes. */
  const word whole = word_of("23x%ld", 9 * v);
  const word parts[] = {word_of("%ld", 9 * v), word_of("23x1"), word_of("scalar")};
  for (int i = 0; i < COUNT(parts); i++) {
    offer_shapes(to, (shapes){.first = whole, .others = parts[i], .outputs = whole});
    offer_shapes(to, (shapes){.first = parts[i], .others = whole, .outputs = whole});
  }
  offer_shapes(to, (shapes){.first = {"11x1x1"}, .others = {"3x11x7x7"}, .outputs = {"3x11x7x7"}});
  for (int i = 0; i < 16; i++)
    offer_random(to, v, false);
}

static void offer_transpose(suite *to, long batch, long a, long b, int offset) {
  const word turned = word_of("%ldx%ldx%ld@0,2,1+%d", batch, a, b, offset),
             plain = word_of("%ldx%ldx%ld+%d", batch, a, b, 3 * offset);
  const word others[] = {turned, plain, word_of("%ldx1", a), word_of("%ld", b)};
  offer_shapes(to, (shapes){.first = turned,
                            .others = others[draw_for(to, 0, COUNT(others) - 1)],
                            .outputs = plain});
}

static void make_transposing(suite *to) {
  const long v = widest_vector(to);
  const long a = number(&to->of, "tile", 0, 64), b = number(&to->of, "tile", 1, 64);
  /* A ragged block takes a long run of a narrow matrix, where a tile would be mostly empty. */
  const bool small = to->size == SUITE_SMALL, ragged = strcmp(to->of.algorithm, "ragged") == 0;
  const long run = small && !ragged ? 132 : 700, wide = small ? 72 : 200;
  const long sides[][2] = {
      {a, b},         {a - 1, b + 1},     {a + 1, b - 1},     {a - v, b + v},
      {a + v, b - v}, {2 * a + v, 2 * v}, {2 * v, 2 * b + v}, {2, run},
      {3, run + 1},   {4, run},           {run, 2},           {run + 1, 3},
      {run, 4},       {49, wide},         {wide, 49},         {small ? 67 : 131, wide + 3}};
  for (int i = 0; i < COUNT(sides); i++)
    offer_transpose(to, sides[i][0] * sides[i][1] < (small ? 3000 : 10000) ? 2 : 1, sides[i][0],
                    sides[i][1], 0);
  offer_transpose(to, 7, 3 * v, 2 * v, 0);
  offer_transpose(to, 0, a, b, 0);
  offer_transpose(to, 1, a, b, 1);
  offer_transpose(to, 2, 333, 3, 5);
  const word deep = word_of("%ldx2x3x2x2x%ld", v, 2 * v);
  offer_shapes(to,
               (shapes){deep, deep, word_of("%ldx2x2x3x2x%ld", 2 * v, v), {"perm=5,4,3,2,1,0"}});
  for (int i = 0; i < 16; i++)
    offer_random(to, v, true);
}

static void make_general(suite *to) {
  make_linear(to);
  make_transposing(to);
}

const maker elementwise_makers[] = {
    {"stream", make_linear, 8},       {"cpu_stream", make_linear, 8},
    {"tiled", make_transposing, 5},   {"cpu_tiled", make_transposing, 5},
    {"ragged", make_transposing, 16}, {NULL, make_general, 1}};
