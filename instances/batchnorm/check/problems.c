/* BatchNorm problems. */
#include <string.h>

#include "kiln/check.h"

static bool is_op(const kiln_suite *to, const char *op) {
  return strcmp(to->of.op + strlen("batchnorm_"), op) == 0;
}

/* The words for what an instance's parameters fix: its function and its tensors' types. */
static void offer_variant(kiln_suite *to, const char *shape, const char *variant) {
  const kiln_instance_info *of = &to->of;
  const bool backward = is_op(to, "bwd"), sums = strstr(variant, "step=sums"),
             stats = strstr(variant, "step=stats");
  const bool recomputes = strstr(variant, "recompute");
  kiln_string types[6];
  const char *const keys[] = {"x_type",     "dy_type",   backward ? "dx_type" : "y_type",
                              "scale_type", "grad_type", "stat_type"};
  const char *const floats[] = {"f32", "f16", "bf16", "f32", "f32", "f64"};
  for (int i = 0; i < KILN_COUNT(keys); i++) {
    types[i] = kiln_parameter(of, keys[i], 0);
    if (of->general)
      types[i] = kiln_format("%s", floats[kiln_draw(to, i == 5 ? 3 : 0, 5)]);
    else if (!*types[i].text) /* the instance takes any */
      types[i] = kiln_format("%s", floats[kiln_draw(to, 0, 3)]);
  }
  const char *scale = types[3].text, *grad = types[4].text, *stat = types[5].text;
  kiln_string line = {""};
  kiln_extend(&line, "%s fn=%s x=%s:%s %s", of->op, of->function, types[0].text, shape, variant);
  if (backward)
    kiln_extend(&line, " dy=%s:%s dscale=%s dbias=%s", types[1].text, shape, grad, grad);
  if (!sums && !stats)
    kiln_extend(&line, " %s=%s:%s scale=%s", backward ? "dx" : "y", types[2].text, shape, scale);
  if (!backward && !stats)
    kiln_extend(&line, " bias=%s", scale);
  if (!stats && !recomputes && !strstr(variant, "save=no"))
    kiln_extend(&line, " mean=%s %s=%s", stat, is_op(to, "infer") ? "var" : "inv_std", stat);
  if (strstr(variant, "running_variance"))
    kiln_extend(&line, " running_mean=%s running_var=%s", stat, stat);
  for (int i = 0; i < to->function->scalar_count; i++)
    kiln_extend(&line, " fn.%s=%g", to->function->scalars[i], 0.75 * (i + 2));
  kiln_offer(to, "%s", line.text);
}

/* The op's variants alternate. */
static void offer_shape(kiln_suite *to, const char *shape, const char *more) {
  static const char *const forward[] = {"", "running_variance=biased momentum=0.3", "step=stats",
                                        "save=no eps=0.25", "step=apply"};
  static const char *const backward[] = {"stats=saved", "stats=recompute", "step=sums",
                                         "stats=frozen", "step=dx"};
  const int which = (int)((to->random.seed % 5 + (uint64_t)to->count) % 5);
  const char *variant =
      is_op(to, "infer") ? "eps=0.01" : (is_op(to, "fwd") ? forward : backward)[which];
  /* That step has no y to fuse a function on. */
  if (strcmp(variant, "step=stats") == 0 && strcmp(to->of.function, "copy") != 0)
    variant = "";
  offer_variant(to, shape, kiln_format("%s %s", variant, more).text);
}

/* x is images x channels x plane, in the order that suits the instance. */
static void offer_sizes(kiln_suite *to, int64_t images, int64_t channels, int64_t plane) {
  const bool last = kiln_parameter_is(&to->of, "vector_dim", "m") &&
                    !kiln_parameter_is(&to->of, "folded", "true");
  const kiln_string shape = kiln_format("%" PRId64 "x%" PRId64 "x%" PRId64 "%s", images, channels,
                                        plane, last ? "@0,2,1" : "");
  offer_shape(to, shape.text, "");
}

static void make_gpu(kiln_suite *to) {
  const kiln_instance_info *of = &to->of;
  const int64_t tile_m = kiln_parameter_number(of, "threads", 0, 1) *
                         kiln_parameter_number(of, "slice", 0, 1),
                tile_k = kiln_parameter_number(of, "threads", 1, 1) *
                         kiln_parameter_number(of, "slice", 1, 1);
  const int64_t vector = kiln_parameter_number(of, "vector", 0, 1);
  const bool small = to->size == KILN_SUITE_SMALL;
  if (kiln_parameter_is(of, "folded", "true")) {
    const int64_t tile = kiln_parameter_number(of, "threads", 0, 1),
                  most = kiln_parameter_number(of, "threads", 1, 1) * vector,
                  even = tile < vector ? vector / tile : 1;
    const int64_t sizes[][3] = {{1, tile, 2 * even},
                                {3, vector, 7 * even},
                                {29, tile + vector, 49 * even},
                                {70, tile, 25 * even},
                                {2, vector, most},
                                {9, 3 * vector, most - even},
                                {300, vector, 3 * even},
                                {small ? 67 : 131, vector, 196},
                                {5, 2 * tile, most / 2 + even},
                                {1, vector, 9 * even}};
    for (int i = 0; i < KILN_COUNT(sizes); i++)
      offer_sizes(to, sizes[i][0], sizes[i][1], sizes[i][2]);
  } else if (kiln_parameter_is(of, "vector_dim", "m")) {
    const int64_t lengths[] = {1, tile_k - 1,     tile_k, tile_k + 1,    2 * tile_k, 3 * tile_k + 5,
                               2, 9 * tile_k + 1, 37,     2 * tile_k - 1};
    const int64_t widths[] = {tile_m + vector, tile_m,
                              vector,          tile_m > vector ? tile_m - vector : 3 * tile_m,
                              vector,          vector};
    for (int i = 0; i < KILN_COUNT(lengths); i++)
      offer_sizes(to, 1, lengths[i] > 3 * tile_k ? vector : widths[i % KILN_COUNT(widths)],
                  lengths[i]);
  } else if (kiln_parameter_is(of, "ragged", "true")) {
    const int64_t planes[] = {49, 2, vector - 1, vector + 1, 50, 4 * vector, 169, 3, 196, 25};
    for (int i = 0; i < KILN_COUNT(planes); i++)
      offer_sizes(to,
                  vector * (i % 3 == 0 ? 1 : (i % 3) * tile_k / vector / (planes[i] + vector) + 1),
                  i % 2 ? tile_m + 1 : 3, planes[i]);
  } else {
    const int64_t planes[] = {vector,          tile_k - vector, tile_k,
                              tile_k + vector, 7 * vector,      2 * tile_k + vector};
    for (int i = 0; i < 10; i++)
      offer_sizes(to,
                  i >= 6      ? tile_k / 7 / vector + i - 7
                  : i % 3 < 2 ? 1
                  : small     ? 2
                              : 3,
                  i % 2 ? tile_m + 1 : tile_m, planes[i < 6 ? i : 4]);
  }
  /* Gaps between rows, and pointers that only narrow vectors take. */
  const int channels =
      small && tile_m < 8 && !kiln_parameter_is(of, "vector_dim", "m") ? 2 * (int)tile_m : 16;
  offer_shape(to, kiln_format("5x%dx24:800,1,32", channels).text, "");
  offer_shape(to, kiln_format("5x%dx24:800,32,1", channels).text, "");
  offer_shape(to, kiln_format("3x%dx8+1", channels).text, "");
  offer_shape(to, kiln_format("3x%dx8@0,2,1+2", channels).text, "");
  offer_shape(to, kiln_format("3x%dx8@0,2,1", channels).text, "reduce=2");
  offer_shape(to, kiln_format("0x%dx8", channels).text, "");
}

static void make_cpu(kiln_suite *to) {
  const int64_t channels = kiln_parameter_number(&to->of, "channels", 0, 1),
                piece = kiln_parameter_number(&to->of, "piece", 0, 1);
  const int64_t sizes[][3] = {
      {1, 1, 1},         {2, channels + 1, 5}, {1, 17, piece - 1},    {3, 15, piece},
      {1, 3, piece + 1}, {5, 33, 49},          {2, 1, 3 * piece + 7}, {12, 2, 1500},
      {0, 4, 3},         {8, 70, 100},         {300, 64, 3}};
  const bool along_m = kiln_parameter_is(&to->of, "vector_dim", "m");
  const int64_t line = kiln_parameter_is(&to->of, "bypass_cache", "true") ? 16 : 1,
                across = along_m ? line : 1, along = along_m ? 1 : line;
  for (int i = 0; i < KILN_COUNT(sizes); i++)
    offer_sizes(to, sizes[i][0], (sizes[i][1] + across - 1) / across * across,
                (sizes[i][2] + along - 1) / along * along);
  offer_shape(to, "5x16x24:800,1,32+1", "");
  offer_shape(to, "5x16x24:800,32,1+3", "");
  offer_shape(to, "3x19x8@0,2,1", "reduce=2");
}

/* Any rank, any reduced axes, and any order and gaps. */
static void make_general(kiln_suite *to) {
  for (int round = 0; round < 10; round++) {
    const int rank = (int)kiln_draw(to, 1, 6);
    int64_t shape[KILN_MAX_RANK], order[KILN_MAX_RANK], strides[KILN_MAX_RANK],
        reduced[KILN_MAX_RANK], stride = kiln_draw(to, 1, 2);
    int count = 0;
    kiln_random_permutation(&to->random, rank, order);
    for (int i = 0; i < rank; i++) {
      shape[order[i]] = kiln_draw(to, round == 9 ? 0 : 1, rank > 3 ? 3 : rank > 1 ? 9 : 300);
      strides[order[i]] = stride;
      stride = stride * (shape[order[i]] + !shape[order[i]]) + kiln_draw(to, 0, 1);
      if (kiln_draw(to, 0, 2) > 0)
        reduced[count++] = i;
    }
    const kiln_string layout = kiln_format("%s:%s+%" PRId64, kiln_join(shape, rank, 'x').text,
                                           kiln_join(strides, rank, ',').text, kiln_draw(to, 0, 3));
    const kiln_string axes =
        kiln_format("reduce=%s", count ? kiln_join(reduced, count, ',').text : "none");
    offer_shape(to, layout.text, axes.text);
  }
}

/* Round and odd sizes in both orders, with each variant, for whatever is too choosy for random
 * ones. */
static void make_generic(kiln_suite *to) {
  make_general(to);
  const char *const shapes[] = {"4x64x64", "4x64x64@0,2,1", "3x19x67", "3x19x67@0,2,1"};
  for (int i = 0; i < 10 * KILN_COUNT(shapes); i++)
    offer_shape(to, shapes[i / 10], "");
}

static kiln_string parameters_for(kiln_type type) {
  const char *name = kiln_type_name(type), *wide = type == KILN_F64 ? name : "f32";
  return kiln_type_is_float(type)
             ? kiln_format(
                   "x_type=%s y_type=%s dx_type=%s dy_type=%s scale_type=%s grad_type=%s stat_type=%s",
                   name, name, name, name, wide, wide, wide)
             : (kiln_string){""};
}

static const kiln_maker makers[] = {{"multiblock", make_gpu, 7},  {"stream", make_gpu, 7},
                                    {"single", make_gpu, 5},      {"cpu_tiled", make_cpu, 7},
                                    {"general", make_general, 0}, {"cpu_general", make_general, 0},
                                    {NULL, make_generic, 1}};

const kiln_problems batchnorm_problems = {makers, parameters_for};
