#include "gemm/check/scaled_problems.h"

#include <string.h>

typedef enum scale_kind { NONE, OUTER, BLOCK, GROUP, ANY } scale_kind;

/* An instance, with M and N as the caller has them. */
typedef struct design {
  kiln_string a, b, d;
  scale_kind scales;
  int64_t m, n, k;
  int64_t group, columns; /* of b, that share a scale */
  bool a_along_k, b_along_k, by_terms, fast;
} design;

typedef struct product {
  int64_t m, n, k;
  int64_t groups; /* or in a plain GEMM, a batch if it is more than 1 */
  bool gathers, ragged_k;
  const char *more;
} product;

static const char *any_of(kiln_suite *to, const char *const *words, int count) {
  return words[kiln_draw(to, 0, count - 1)];
}

#define ANY_OF(to, ...)                                                                            \
  any_of(to, (const char *const[]){__VA_ARGS__}, KILN_COUNT(((const char *const[]){__VA_ARGS__})))

static kiln_string first_of(const kiln_instance_info *of, const char *key, const char *other) {
  return kiln_parameter(of, *kiln_parameter(of, key, 0).text ? key : other, 0);
}

static void draw_types(kiln_suite *to, design *by) {
  static const char *const pairs[][2] = {
      {"f8e4m3", "f8e4m3"}, {"bf16", "u4"},   {"f16", "i4"},
      {"f32", "f4e2m1"},    {"i8", "i8"},     {"f8e5m2fnuz", "f8e4m3fnuz"},
      {"bf16", "bf16"},     {"u4", "f8e5m2"}, {"f64", "i8"}};
  const char *const *pair = pairs[kiln_draw(to, 0, KILN_COUNT(pairs) - 1 - !to->of.general)];
  const bool wide = kiln_parameter_is(&to->of, "sum_type", "f64");
  by->a = kiln_format("%s", wide ? "f64" : pair[0]), by->b = kiln_format("%s", pair[1]);
  by->d = kiln_format("%s", ANY_OF(to, "bf16", "f32", "f16"));
  by->scales = (scale_kind)kiln_draw(to, NONE, ANY);
  if (kiln_parameter_is(&to->of, "sum_type", "i32"))
    by->a = kiln_format("i8"), by->b = kiln_format("%s", ANY_OF(to, "i8", "u4")), by->scales = NONE;
  if (*by->b.text == *by->a.text && *by->a.text == 'i' && by->scales == NONE &&
      kiln_parameter_is(&to->of, "sum_type", "f32"))
    by->scales = OUTER;
}

static bool is_along_k(kiln_suite *to, const char *key) {
  return *kiln_parameter(&to->of, key, 0).text ? kiln_parameter_is(&to->of, key, "k")
                                               : kiln_draw(to, 0, 1);
}

static design design_of(kiln_suite *to) {
  const kiln_instance_info *of = &to->of;
  const bool cpu = strncmp(of->algorithm, "cpu", strlen("cpu")) == 0;
  const bool weights = *kiln_parameter(of, "weight_type", 0).text;
  int64_t tile[3] = {9, 70, 160};
  for (int i = 0; i < 3 && !cpu; i++)
    tile[i] = kiln_parameter_number(of, "tile", i, i < 2 ? 64 : 32) *
              kiln_parameter_number(of, "cluster", i, 1);
  design by = {.a = first_of(of, "a_type", "type"),
               .b = weights ? kiln_parameter(of, "weight_type", 0) : first_of(of, "b_type", "type"),
               .d = first_of(of, "d_type", "type"),
               .m = tile[weights && !cpu],
               .n = tile[!weights || cpu],
               .k = tile[2] * (kiln_parameter_is(of, "split", "true") ? 2 : 1),
               .group = kiln_parameter_number(of, weights ? "group" : "tile", weights ? 0 : 2, 32),
               .columns = kiln_parameter_number(of, "scale_columns", 0, 1),
               .a_along_k = weights || is_along_k(to, "a_vector_dim"),
               .b_along_k = weights || is_along_k(to, "b_vector_dim"),
               .by_terms = kiln_parameter_is(of, "groups", "k"),
               .fast = kiln_parameter_is(of, "promote", "false")};
  const char *const kinds[] = {"none", "outer", "block", "group"};
  for (int i = 0; i < KILN_COUNT(kinds); i++)
    by.scales = kiln_parameter_is(of, "scales", kinds[i]) ? (scale_kind)i : by.scales;
  if (weights && cpu)
    by.a = kiln_format("%s", ANY_OF(to, "bf16", "f32", "f16")), by.d = by.a;
  if (weights)
    by.scales = by.group == 0 || (cpu && kiln_draw(to, 0, 3) == 0) ? OUTER : GROUP;
  else if (by.scales == GROUP || cpu)
    by.group = 32;
  if (!*by.b.text) {
    draw_types(to, &by);
    by.by_terms = strcmp(of->op, "gemm") != 0 && kiln_draw(to, 0, 2) == 0;
  }
  return by;
}

static int64_t blocks(int64_t size, int64_t block) {
  return (size + block - 1) / block;
}

/* Each line starts at a multiple of 32 elements. */
static kiln_string operand_text(const char *type, int64_t batch, int64_t rows, int64_t columns,
                                bool row_major) {
  const int64_t pitch = 32 * blocks(row_major ? columns : rows, 32) + 32;
  const int64_t shape[] = {batch, rows, columns};
  const int64_t strides[] = {pitch * (row_major ? rows : columns), row_major ? pitch : 1,
                             row_major ? 1 : pitch};
  const int skipped = batch < 0;
  return kiln_format("%s:%s:%s", type, kiln_join(shape + skipped, 3 - skipped, 'x').text,
                     kiln_join(strides + skipped, 3 - skipped, ',').text);
}

static void add_scale(kiln_suite *to, kiln_string *line, const char *name, const char *type,
                      int64_t batch, int64_t rows, int64_t columns) {
  const bool turned = kiln_draw(to, 0, 1), batched = batch >= 0 && kiln_draw(to, 0, 3) > 0;
  kiln_extend(line, " %s=%s:", name, type);
  if (batched)
    kiln_extend(line, "%" PRId64 "x", batch);
  kiln_extend(line, "%" PRId64 "x%" PRId64 "%s", rows, columns,
              !turned   ? ""
              : batched ? "@0,2,1"
                        : "@1,0");
}

static void add_blocks(kiln_suite *to, kiln_string *line, char side, const char *type,
                       const char *zero, int64_t batch, const int64_t size[2],
                       const int64_t block[2]) {
  add_scale(to, line, side == 'a' ? "a_scale" : "b_scale", type, batch, blocks(size[0], block[0]),
            blocks(size[1], block[1]));
  if (zero)
    add_scale(to, line, "b_zero", zero, batch, blocks(size[0], block[0]),
              blocks(size[1], block[1]));
  kiln_extend(line, " %c_block=%" PRId64 ",%" PRId64, side, block[0], block[1]);
}

/* `a_size` and `b_size` are their last two axes. */
static kiln_string scales_text(kiln_suite *to, const design *by, int64_t a_batch, int64_t b_batch,
                               const int64_t a_size[2], const int64_t b_size[2]) {
  kiln_string line = {""};
  const char *type = ANY_OF(to, "f32", "f32", "bf16", "f16", "e8m0");
  const int64_t deep = by->group * kiln_draw(to, 1, 2), wide = by->columns * kiln_draw(to, 1, 3);
  const int64_t a_choice = kiln_draw(to, by->scales == OUTER, 3), b_choice = kiln_draw(to, 0, 3);
  const bool integers = *by->b.text == 'i' || *by->b.text == 'u';
  if ((by->scales == OUTER && a_choice > 0) || (by->scales == GROUP && a_choice > 1))
    add_scale(to, &line, "a_scale", "f32", a_batch, a_choice % 2 ? a_size[0] : 1, 1);
  if (by->scales == OUTER && b_choice > 0)
    add_scale(to, &line, "b_scale", type, b_batch, 1, b_choice > 1 ? b_size[1] : 1);
  if (by->scales == BLOCK) {
    add_blocks(to, &line, 'a', "f32", NULL, a_batch, a_size,
               (int64_t[]){a_choice ? 1 : 5, by->group});
    add_blocks(to, &line, 'b', "f32", NULL, b_batch, b_size, (int64_t[]){deep, wide});
  }
  if (by->scales == GROUP)
    add_blocks(to, &line, 'b', type,
               integers && b_choice > 0 ? ANY_OF(to, "bf16", "f16", "f32") : NULL, b_batch, b_size,
               (int64_t[]){b_size[0] > deep ? deep : by->group, 1});
  if (by->scales == ANY) {
    add_blocks(to, &line, 'a', type, NULL, a_batch, a_size,
               (int64_t[]){1 + a_choice, 1 + 6 * b_choice});
    add_blocks(to, &line, 'b', "f16", ANY_OF(to, "i8", "f32", "u8"), b_batch, b_size,
               (int64_t[]){1 + 5 * a_choice, 1 + b_choice});
  }
  return line;
}

static void offer(kiln_suite *to, product p) {
  const design by = design_of(to);
  const bool grouped = strcmp(to->of.op, "gemm") != 0, by_rows = grouped && !by.by_terms;
  if (by.by_terms)
    p.k = p.m * by.k / by.m + 3, p.m = p.groups > 8 ? 24 : by.m + 8, p.n = p.groups > 8 ? 24 : p.n;
  else if (!p.ragged_k)
    p.k = 32 * blocks(p.k, 32);
  p.m = by.a_along_k || to->of.general ? p.m : 8 * blocks(p.m, 8);
  const int64_t a_size[] = {p.gathers && by_rows ? p.m / 2 + 1 : p.m, p.k}, b_size[] = {p.k, p.n};
  const int64_t b_batch = by_rows || (!grouped && p.groups > 1) ? p.groups : -1,
                a_batch = grouped ? -1 : b_batch;
  kiln_string line =
      kiln_format("%s a=%s b=%s d=%s epilogue=%s %s", to->of.op,
                  operand_text(by.a.text, a_batch, a_size[0], p.k, by.a_along_k).text,
                  operand_text(by.b.text, b_batch, p.k, p.n, !by.b_along_k).text, by.d.text,
                  to->function->name, p.more ? p.more : "");
  if (grouped)
    kiln_extend(&line, " offsets=i32:%" PRId64 "%s", p.groups, p.gathers ? ":2" : "");
  if (p.gathers && by_rows)
    kiln_extend(&line, " rows=i32:%" PRId64, p.m);
  if (p.more && grouped)
    kiln_extend(&line, " c=%s:%" PRId64 "x1x%" PRId64, by.d.text, p.groups, p.n);
  else if (p.more)
    kiln_extend(&line, " c=%s", by.d.text);
  kiln_offer(to, "%s%s%s", line.text, scales_text(to, &by, a_batch, b_batch, a_size, b_size).text,
             by.fast ? " math=fast" : "");
}

void make_scaled(kiln_suite *to) {
  const design by = design_of(to);
  const bool grouped = strcmp(to->of.op, "gemm") != 0, small = to->size == KILN_SUITE_SMALL;
  const int64_t m = by.m, n = 8 * blocks(by.n, 8), k = by.k > by.group ? by.k : by.group,
                some = grouped ? 3 : 1;
  const int64_t stages = kiln_parameter_number(&to->of, "stages", 0, 2);
  const int64_t few = m < 9 ? m : 9;
  offer(to, (product){.m = m, .n = n, .k = 2 * k, .groups = 1});
  offer(to, (product){.m = m + 1,
                      .n = small ? 24 : n + 8,
                      .k = 2 * k + 32,
                      .groups = some,
                      .more = "alpha=-2 beta=3"});
  offer(to, (product){.m = 1, .n = 24, .k = k * (2 * stages + 1), .groups = some});
  offer(to, (product){.m = few, .n = n + 8, .k = 3 * k - 32, .groups = some, .gathers = true});
  offer(to,
        (product){
            .m = few, .n = 40, .k = 2 * k + 5, .groups = some, .ragged_k = true, .gathers = true});
  offer(to, (product){.m = few, .n = 21, .k = 2 * k, .groups = 2, .more = "store=atomic_add"});
  offer(to, (product){.m = few, .n = 16, .k = k, .groups = 2});
  if (grouped) {
    offer(to, (product){.m = 2 * m + 11, .n = 24, .k = 2 * k, .groups = 4});
    offer(to, (product){.m = small ? 9 : 150, .n = 16, .k = k + 32, .groups = 70});
    offer(to, (product){.m = few, .n = 16, .k = k, .groups = 0});
  }
  offer(to, (product){.m = few, .n = 16, .k = 0, .groups = some, .more = "beta=2"});
  offer(to, (product){.m = 0, .n = 16, .k = k, .groups = some});
  if (strncmp(to->of.algorithm, "cpu", strlen("cpu")) == 0)
    offer(to, (product){.m = 3 * some, .n = 24, .k = small ? 4200 : 9000, .groups = some});
  else if (!small && !to->of.general)
    /* More tiles than a GPU has blocks, and in a group more than a band. */
    offer(to, (product){.m = (by.by_terms ? 9 : 30) * m + 3,
                        .n = (by.by_terms ? 20 : 5) * n + 8,
                        .k = k + 32,
                        .groups = by.by_terms ? 5 : 1 + grouped});
}
