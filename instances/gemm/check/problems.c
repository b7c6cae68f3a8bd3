/* GEMM problems. */
#include <string.h>

#include "gemm/check/scaled_problems.h"

static const char *const types[] = {"f32", "f16", "bf16", "f64", "i8", "i32", "u8", "bool"};

typedef struct product {
  int64_t m, n, k;
  int64_t a_batch[2], b_batch[2]; /* 0 for none */
  int padding, offset;            /* of every tensor, in elements */
  int outer_axes;                 /* further axes of size 2 before the batch's own */
  bool transposed;                /* every tensor: the same work for the instance, mirrored */
  const char *c;                  /* "whole", "row", "column" or NULL */
  const char *more;
  const char *input_type; /* of c and the epilogue's inputs, if not d's */
} product;

typedef struct design {
  int64_t m, n, k; /* one cluster's tile and one step of all its parts */
  int64_t a_vector, b_vector;
  kiln_string type, a_type, d_type;
  bool a_along_k, b_along_k, exact, mirrored;
} design;

static bool along_k(kiln_suite *to, const char *key) {
  return *kiln_parameter(&to->of, key, 0).text ? kiln_parameter_is(&to->of, key, "k")
                                               : kiln_draw(to, 0, 1);
}

/* What the instance leaves open is drawn afresh each time. */
static design design_of(kiln_suite *to) {
  const kiln_instance_info *of = &to->of;
  design made = {
      .m = kiln_parameter_number(of, "tile", 0, 64) * kiln_parameter_number(of, "cluster", 0, 1),
      .n = kiln_parameter_number(of, "tile", 1, 64) * kiln_parameter_number(of, "cluster", 1, 1),
      .k = kiln_parameter_number(of, "tile", 2, 16) * kiln_parameter_number(of, "cluster", 2, 1),
      .a_vector = kiln_parameter_number(of, "a_vector", 0, 1),
      .b_vector = kiln_parameter_number(of, "b_vector", 0, 1),
      .type = kiln_parameter(of, "type", 0),
      .d_type = kiln_parameter(of, "d_type", 0),
      .exact = kiln_parameter_is(of, "exact", "true"),
      .mirrored = kiln_parameter_is(of, "d_vector_dim", "m")};
  if (strcmp(of->algorithm, "skinny") == 0)
    made.k = kiln_parameter_number(of, "block", 0, 0) * kiln_parameter_number(of, "loads", 0, 0) *
             made.b_vector / made.n;
  const bool f32_sums =
      kiln_parameter_is(of, "sum_type", "f32") && kiln_parameter_is(of, "stream", "none");
  if (!*made.type.text && (f32_sums || !*kiln_parameter(of, "sum_type", 0).text))
    made.type = kiln_format("%s", types[kiln_draw(to, 0,
                                                  f32_sums      ? 2
                                                  : of->general ? KILN_COUNT(types) - 1
                                                                : 5)]);
  else if (!*made.type.text)
    made.type = kiln_parameter_is(of, "sum_type", "i32") ? (kiln_string){"i8"}
                                                         : kiln_parameter(of, "sum_type", 0);
  const bool i8_weights =
      kiln_parameter_is(of, "type", "i8") && kiln_parameter_is(of, "sum_type", "f32");
  made.a_type = i8_weights ? kiln_format("%s", types[kiln_draw(to, 0, 2)]) : made.type;
  if (of->general)
    made.d_type = kiln_format("%s", types[kiln_draw(to, 0, KILN_COUNT(types) - 1)]);
  else if (!*made.d_type.text)
    made.d_type = strcmp(of->algorithm, "cpu_dot") == 0 && kiln_parameter_is(of, "type", "i8")
                      ? (kiln_string){"i32"}
                      : made.a_type;
  made.a_along_k = kiln_parameter_is(of, "stream", "a") || along_k(to, "a_vector_dim");
  made.b_along_k = kiln_parameter_is(of, "stream", "b") || along_k(to, "b_vector_dim");
  if (strcmp(of->algorithm, "cpu_skinny") == 0)
    made.m = 2 * kiln_parameter_number(of, "micro", 0, 0) + 1, made.k = 100;
  return made;
}

static int64_t rounded_up(int64_t size, int64_t multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

/* A batch of matrices. The inner batch axis is the outer one in memory, so that they never merge.
 * A tensor lacks the outer axes whose bit `broadcast` has. */
static kiln_string tensor_text(const product *of, const char *type, const int64_t batch[2],
                               unsigned broadcast, int64_t rows, int64_t columns, bool row_major) {
  const int64_t pitch = (row_major ? columns : rows) + of->padding;
  int64_t shape[KILN_MAX_RANK], strides[KILN_MAX_RANK],
      stride = pitch * (row_major ? rows : columns);
  int rank = 0;
  for (int i = 0; i < of->outer_axes + 2; i++) {
    const int64_t size = i >= of->outer_axes  ? batch[i - of->outer_axes]
                         : broadcast >> i & 1 ? 1
                                              : 2;
    if (size == 0)
      continue;
    shape[rank] = size, strides[rank++] = stride;
    stride *= size;
  }
  shape[rank + of->transposed] = rows, strides[rank + of->transposed] = row_major ? pitch : 1;
  shape[rank + !of->transposed] = columns, strides[rank + !of->transposed] = row_major ? 1 : pitch;
  return kiln_format("%s:%s:%s+%d", type, kiln_join(shape, rank + 2, 'x').text,
                     kiln_join(strides, rank + 2, ',').text, of->offset);
}

static void offer_as_is(kiln_suite *to, const design *by, product p) {
  int64_t batch[2], none[2] = {0};
  for (int i = 0; i < 2; i++)
    batch[i] = p.a_batch[i] > p.b_batch[i] ? p.a_batch[i] : p.b_batch[i];
  if (kiln_parameter_number(&to->of, "batch_axes", 0, 2) > 2)
    p.outer_axes = p.a_batch[0] ? 4 : 3;
  const char *input = p.input_type ? p.input_type : by->d_type.text;
  const kiln_string a = tensor_text(&p, by->a_type.text, p.a_batch, 0, p.m, p.k, by->a_along_k);
  const kiln_string b = tensor_text(&p, by->type.text, p.b_batch, 0xa, p.k, p.n, !by->b_along_k);
  const kiln_string d = tensor_text(&p, by->d_type.text, batch, 0, p.m, p.n, !by->mirrored);
  const kiln_string whole = tensor_text(&p, input, batch, 0, p.m, p.n, !by->mirrored);
  const kiln_string row = tensor_text(&p, input, none, ~0U, 1, p.n, true);
  const kiln_string column = tensor_text(&p, input, none, ~0U, p.m, 1, false);
  const char *c = !p.c ? "" : *p.c == 'w' ? whole.text : *p.c == 'r' ? row.text : column.text;
  const bool in_place = p.c && *p.c == 'w' && !p.more && !p.input_type;
  const kiln_function *function = to->function;
  kiln_string inputs = kiln_format("epilogue=%s", function->name);
  for (int i = 1; i < function->input_count; i++)
    kiln_extend(&inputs, " epilogue.%s=%s", function->inputs[i], i % 2 ? row.text : whole.text);
  if (kiln_parameter_is(&to->of, "tf32", "true"))
    kiln_extend(&inputs, " math=tf32");
  kiln_offer(to, "gemm a=%s b=%s %s%s d=%s %s %s", p.transposed ? b.text : a.text,
             p.transposed ? a.text : b.text, p.c ? "c=" : "", c, in_place ? "same:c" : d.text,
             inputs.text, p.more ? p.more : "");
}

/* Grows the sizes until the instance's vectors, or its exact tile, divide them. */
static void offer_fitted(kiln_suite *to, product p) {
  const design by = design_of(to);
  p.m = rounded_up(p.m, by.exact ? by.m : by.a_along_k ? 1 : by.a_vector);
  p.n = rounded_up(p.n, by.exact ? by.n : by.b_along_k ? 1 : by.b_vector);
  p.n = rounded_up(p.n, kiln_parameter_is(&to->of, "store", "tma") ? 8 : 1);
  p.k = rounded_up(p.k, by.exact ? by.k : by.a_along_k ? by.a_vector : 1);
  p.k = rounded_up(p.k, by.b_along_k ? by.b_vector : 1);
  offer_as_is(to, &by, p);
}

/* Hundreds of the largest tiles. Every vector divides the sizes, so instances of one type and
 * layout share the problem. Hopper's blocks take several tiles each, and carry their ring of stages
 * from one to the next, so they get one step of K or five. */
static void offer_wide(kiln_suite *to) {
  const bool ring = strcmp(to->of.algorithm, "hopper") == 0;
  const int64_t k = !ring ? 80 : kiln_draw(to, 0, 1) ? 64 : 304;
  offer_fitted(to, (product){.m = 27 * 128 + 16, .n = 10 * 256 + 16, .k = k});
  kiln_offer_to_many(to);
}

/* On a large GPU: many parts for each tile, a few parts with helpers, helpers alone, and helpers
 * after a wave of whole tiles. */
static void offer_cuts(kiln_suite *to, const design *by) {
  const int64_t blocks = kiln_parameter_number(&to->of, "cluster", 0, 1) *
                         kiln_parameter_number(&to->of, "cluster", 1, 1);
  static const int64_t cuts[][3] = {{1, 2, 200}, {3, 8, 90}, {3, 26, 40}, {5, 32, 14}, {9, 34, 6}};
  for (int i = 0; i < KILN_COUNT(cuts); i++) {
    offer_fitted(to, (product){.m = cuts[i][0] * by->m - 5,
                               .n = cuts[i][1] / blocks * by->n - 8,
                               .k = cuts[i][2] * by->k - 8,
                               .c = i % 2 ? "row" : NULL});
    kiln_offer_to_many(to);
  }
}

static void make_fitted(kiln_suite *to) {
  const design by = design_of(to);
  const bool skinny = strstr(to->of.algorithm, "skinny");
  const bool cut = kiln_parameter_is(&to->of, "stream_k", "true");
  const int64_t parts = cut ? 7 : kiln_parameter_is(&to->of, "split", "true") ? 2 : 1;
  const int64_t m = by.m, n = by.n, k = by.k * parts, few = m < 9 ? m : 9;
  /* The CPU's tiles are huge. Where time is short, only one problem fills them in M and N at once.
   */
  const bool thin = to->size == KILN_SUITE_SMALL && m * n * k > 1 << 22;
  for (int steps = 1; steps <= 6; steps++)
    offer_fitted(to, (product){.m = steps == 1 && !thin ? m : few,
                               .n = steps == 1 ? n : 17,
                               .k = k + by.k * (steps - 1)});
  offer_fitted(to,
               (product){.m = few,
                         .n = 17,
                         .k = k + by.k * kiln_parameter_number(&to->of, "stages", 0, 0) * 2 + 1});
  offer_fitted(
      to, (product){.m = m > 1 ? m - 1 : 1, .n = n + 1, .k = k + 1, .padding = 16, .c = "whole"});
  offer_fitted(to, (product){.m = skinny ? m : m + 1,
                             .n = thin ? 17 : n - 1,
                             .k = 2 * k - 1,
                             .transposed = true,
                             .c = "row",
                             .more = "alpha=-2 beta=3"});
  offer_fitted(to, (product){.m = 1, .n = 1, .k = k, .c = "column"});
  offer_fitted(to, (product){.m = few,
                             .n = 24,
                             .k = k,
                             .a_batch = {2, 1},
                             .b_batch = {2, 2},
                             .c = "whole",
                             .more = "beta=0.5"});
  offer_fitted(to, (product){.m = few,
                             .n = 17,
                             .k = k,
                             .a_batch = {0, 2},
                             .padding = 16,
                             .c = "row",
                             .more = "store=atomic_add"});
  /* It must refuse these, or else get them right. */
  for (int i = 0; i < 3; i++)
    if (strcmp(types[i], by.d_type.text) != 0)
      offer_fitted(to, (product){.m = few, .n = 40, .k = k, .c = "whole", .input_type = types[i]});
  offer_as_is(to, &by, (product){.m = few, .n = 19, .k = k + 3, .padding = 1});
  offer_as_is(
      to, &by,
      (product){.m = m < 16 ? m : 16, .n = 32, .k = k, .b_batch = {0, 2}, .offset = 1, .c = "row"});
  offer_as_is(to, &by, (product){.m = few, .n = 16, .k = 0, .c = "whole"});
  offer_as_is(to, &by, (product){.m = 0, .n = 16, .k = k});
  /* Several bands of tiles. */
  const bool wide = to->size == KILN_SUITE_WIDE &&
                    k == kiln_parameter_number(&to->of, "tile", 2, k) &&
                    kiln_parameter_number(&to->of, "batch_axes", 0, 2) == 2;
  if (cut && to->size == KILN_SUITE_WIDE)
    offer_cuts(to, &by);
  else if (wide && !skinny && !to->of.general)
    offer_wide(to);
  else
    offer_fitted(
        to,
        (product){.m = skinny ? m : 2 * m + 1, .n = thin ? 24 : (wide ? 10 : 1) * n + 8, .k = k});
}

/* Also bare products in each order, for whatever is too choosy for the others: of round sizes, of
 * sizes that only a vector divides, and of odd ones. */
static void make_generic(kiln_suite *to) {
  make_fitted(to);
  const product products[] = {{.m = 256, .n = 256, .k = 64},
                              {.m = 256, .n = 256, .k = 64, .more = "alpha=-2"},
                              {.m = 136, .n = 264, .k = 200, .more = "alpha=3"},
                              {.m = 131, .n = 259, .k = 67},
                              {.m = 13, .n = 21, .k = 11, .more = "alpha=0.5"}};
  for (int i = 0; i < 4 * KILN_COUNT(products); i++) {
    design by = design_of(to);
    by.a_along_k = i & 1, by.b_along_k = i & 2;
    offer_as_is(to, &by, products[i / 4]);
  }
}

/* Also operands that must be copied first, in a batch and in the other order, and whole vectors of
 * c past both edges. */
static void make_realigned(kiln_suite *to) {
  make_fitted(to);
  design by = design_of(to);
  offer_as_is(
      to, &by,
      (product){
          .m = by.m + 9, .n = by.n + 8, .k = 2 * by.k, .c = "whole", .more = "alpha=3 beta=-2"});
  offer_as_is(
      to, &by,
      (product){.m = by.m + 3, .n = 13, .k = 2 * by.k + 1, .a_batch = {2, 1}, .b_batch = {2, 2}});
  by.a_along_k = !by.a_along_k, by.b_along_k = !by.b_along_k;
  offer_as_is(to, &by, (product){.m = 21, .n = by.n + 5, .k = 2 * by.k + 7});
}

/* Also a batch that fills several blocks. */
static void make_small(kiln_suite *to) {
  make_fitted(to);
  offer_fitted(to, (product){.m = 11, .n = 13, .k = 9, .a_batch = {0, 90}, .b_batch = {0, 90}});
}

static kiln_string parameters_for(kiln_type type) {
  const char *name = kiln_type_name(type);
  return kiln_type_holds(KILN_F64, type)
             ? kiln_format("type=%s d_type=%s", name, kiln_type_is_integer(type) ? "i32" : name)
             : (kiln_string){""};
}

/* With several threads, the CPU splits K for these. */
static void offer_deep(kiln_suite *to) {
  offer_fitted(to, (product){.m = 4, .n = 16, .k = 40001, .c = "row", .more = "alpha=-2"});
  offer_fitted(to, (product){.m = 33, .n = 7, .k = 16384, .transposed = true});
}

static void make_both(kiln_suite *to) {
  make_fitted(to);
  if (!to->of.general)
    offer_deep(to);
  if (to->of.general || kiln_parameter_is(&to->of, "stream", "none"))
    make_scaled(to);
}

/* Also bare products in every order, which the micro-kernel stores itself: whole tiles and words,
 * half a tile more, and odd sizes. The last has few enough columns for its rows to be streamed. */
static void make_dots(kiln_suite *to) {
  make_fitted(to);
  offer_deep(to);
  const product products[] = {{.m = 96, .n = 64, .k = 128},
                              {.m = 208, .n = 80, .k = 68},
                              {.m = 35, .n = 83, .k = 131, .padding = 1, .offset = 1},
                              {.m = 71, .n = 32, .k = 192}};
  for (int i = 0; i < 8 * KILN_COUNT(products); i++) {
    design by = design_of(to);
    by.a_along_k = i & 1, by.b_along_k = i & 2;
    product p = products[i / 8];
    p.transposed = i & 4;
    if (i % 3 == 0)
      by.d_type = (kiln_string){"f32"};
    offer_as_is(to, &by, p);
  }
}

static const kiln_maker makers[] = {
    {"tiled", make_fitted, 11},        {"matrix", make_fitted, 11},
    {"amd", make_realigned, 15},       {"ampere", make_realigned, 15},
    {"hopper", make_fitted, 11},       {"skinny", make_fitted, 11},
    {"small", make_small, 11},         {"cpu_packed", make_both, 11},
    {"cpu_skinny", make_fitted, 11},   {"cpu_dot", make_dots, 40},
    {"hopper_scaled", make_scaled, 4}, {"hopper_weights", make_scaled, 4},
    {"matrix_scaled", make_scaled, 4}, {"amd_scaled", make_scaled, 4},
    {"cpu_weights", make_scaled, 6},   {"general", make_both, 0},
    {"cpu_general", make_both, 0},     {NULL, make_generic, 1}};

const kiln_problems gemm_problems = {makers, parameters_for};
