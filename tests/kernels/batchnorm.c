/* Every BatchNorm instance, on shapes made from its own parameters and on random ones. */
#include <stdio.h>
#include <stdlib.h>

#include "support/sweep.h"

static bool is_op(const sweep *on, const char *op) {
  return strcmp(on->instance->info.op + strlen("batchnorm_"), op) == 0;
}

static bool is_set(const kiln_instance *of, const char *key) {
  return strcmp(parameter(of, key, 0).text, "true") == 0;
}

/* The words for what an instance's parameters fix: its function and its tensors' types. */
static void offer_variant(sweep *on, const char *shape, const char *variant) {
  const kiln_instance *of = on->instance;
  const bool backward = is_op(on, "bwd"), sums = strstr(variant, "step=sums"),
             stats = strstr(variant, "step=stats");
  const bool recomputes = strstr(variant, "recompute");
  if (stats && strcmp(of->info.function, "copy") != 0)
    return;
  word types[6];
  const char *const keys[] = {"x_type",     "dy_type",   backward ? "dx_type" : "y_type",
                              "scale_type", "grad_type", "stat_type"};
  const char *const floats[] = {"f32", "f16", "bf16", "f32", "f32", "f64"};
  for (int i = 0; i < COUNT(keys); i++) {
    types[i] = parameter(of, keys[i], 0);
    if (of->info.general)
      snprintf(types[i].text, sizeof types[i].text, "%s", floats[draw(i == 5 ? 3 : 0, 5)]);
    else if (!*types[i].text) /* the instance takes any */
      snprintf(types[i].text, sizeof types[i].text, "%s", floats[draw(0, 3)]);
  }
  const char *scale = types[3].text, *grad = types[4].text, *stat = types[5].text;
  char *text = NULL;
  size_t length = 0;
  FILE *line = open_memstream(&text, &length);
  fprintf(line, "%s fn=%s x=%s:%s %s", of->info.op, of->info.function, types[0].text, shape,
          variant);
  if (backward)
    fprintf(line, " dy=%s:%s dscale=%s dbias=%s", types[1].text, shape, grad, grad);
  if (!sums && !stats)
    fprintf(line, " %s=%s:%s scale=%s", backward ? "dx" : "y", types[2].text, shape, scale);
  if (!backward && !stats)
    fprintf(line, " bias=%s", scale);
  if (!stats && !recomputes && !strstr(variant, "save=no"))
    fprintf(line, " mean=%s %s=%s", stat, is_op(on, "infer") ? "var" : "inv_std", stat);
  if (strstr(variant, "running_variance"))
    fprintf(line, " running_mean=%s running_var=%s", stat, stat);
  for (int i = 0; i < of->function->scalar_count; i++)
    fprintf(line, " fn.%s=%g", of->function->scalars[i], 0.75 * (i + 2));
  fclose(line);
  offer(on, "%s", text);
  free(text);
}

/* The op's variants take turns. */
static void offer_shape(sweep *on, const char *shape, const char *more) {
  static const char *const forward[] = {"", "running_variance=biased momentum=0.3", "step=stats",
                                        "save=no eps=0.25", "step=apply"};
  static const char *const backward[] = {"stats=saved", "stats=recompute", "step=sums",
                                         "stats=frozen", "step=dx"};
  static int turn;
  const char *variant =
      is_op(on, "infer") ? "eps=0.01" : (is_op(on, "fwd") ? forward : backward)[turn++ % 5];
  char *both = format_text("%s %s", variant, more);
  offer_variant(on, shape, both);
  free(both);
}

/* x is images x channels x plane, in the order that suits the instance. */
static void offer_sizes(sweep *on, int64_t images, int64_t channels, int64_t plane) {
  const bool last = strcmp(parameter(on->instance, "vector_dim", 0).text, "m") == 0 &&
                    !is_set(on->instance, "folded");
  char *shape = format_text("%" PRId64 "x%" PRId64 "x%" PRId64 "%s", images, channels, plane,
                            last ? "@0,2,1" : "");
  offer_shape(on, shape, "");
  free(shape);
}

static void visit_gpu(sweep *on) {
  const kiln_instance *of = on->instance;
  const int64_t tile_m = number(of, "threads", 0, 1) * number(of, "slice", 0, 1),
                tile_k = number(of, "threads", 1, 1) * number(of, "slice", 1, 1);
  const int64_t vector = number(of, "vector", 0, 1);
  if (is_set(of, "folded")) {
    const int64_t tile = number(of, "threads", 0, 1), most = number(of, "threads", 1, 1) * vector,
                  even = tile < vector ? vector / tile : 1;
    const int64_t sizes[][3] = {
        {1, tile, 2 * even},     {3, vector, 7 * even}, {29, tile + vector, 49 * even},
        {70, tile, 25 * even},   {2, vector, most},     {9, 3 * vector, most - even},
        {300, vector, 3 * even}, {131, vector, 196},    {5, 2 * tile, most / 2 + even},
        {1, vector, 9 * even}};
    for (int i = 0; i < COUNT(sizes); i++)
      offer_sizes(on, sizes[i][0], sizes[i][1], sizes[i][2]);
  } else if (strcmp(parameter(of, "vector_dim", 0).text, "m") == 0) {
    const int64_t lengths[] = {1, tile_k - 1,     tile_k, tile_k + 1,    2 * tile_k, 3 * tile_k + 5,
                               2, 9 * tile_k + 1, 37,     2 * tile_k - 1};
    const int64_t widths[] = {tile_m + vector, tile_m,
                              vector,          tile_m > vector ? tile_m - vector : 3 * tile_m,
                              vector,          vector};
    for (int i = 0; i < COUNT(lengths); i++)
      offer_sizes(on, 1, lengths[i] > 3 * tile_k ? vector : widths[i % COUNT(widths)], lengths[i]);
  } else if (is_set(of, "ragged")) {
    const int64_t planes[] = {49, 2, vector - 1, vector + 1, 50, 4 * vector, 169, 3, 196, 25};
    for (int i = 0; i < COUNT(planes); i++)
      offer_sizes(on,
                  vector * (i % 3 == 0 ? 1 : (i % 3) * tile_k / vector / (planes[i] + vector) + 1),
                  i % 2 ? tile_m + 1 : 3, planes[i]);
  } else {
    const int64_t planes[] = {vector,          tile_k - vector, tile_k,
                              tile_k + vector, 7 * vector,      2 * tile_k + vector};
    for (int i = 0; i < 10; i++)
      offer_sizes(on, i < 6 ? 1 + i % 3 / 2 * 2 : tile_k / 7 / vector + i - 7,
                  i % 2 ? tile_m + 1 : tile_m, planes[i < 6 ? i : 4]);
  }
  /* Gaps between rows, and pointers that only narrow vectors take. */
  offer_shape(on, "5x16x24:800,1,32", "");
  offer_shape(on, "5x16x24:800,32,1", "");
  offer_shape(on, "3x16x8+1", "");
  offer_shape(on, "3x16x8@0,2,1+2", "");
  offer_shape(on, "3x16x8@0,2,1", "reduce=2");
  offer_shape(on, "0x16x8", "");
}

static void visit_cpu(sweep *on) {
  const int64_t channels = number(on->instance, "channels", 0, 1),
                piece = number(on->instance, "piece", 0, 1);
  const int64_t sizes[][3] = {
      {1, 1, 1},         {2, channels + 1, 5}, {1, 17, piece - 1},    {3, 15, piece},
      {1, 3, piece + 1}, {5, 33, 49},          {2, 1, 3 * piece + 7}, {12, 2, 1500},
      {0, 4, 3},         {8, 70, 100},         {300, 64, 3}};
  const bool along_m = strcmp(parameter(on->instance, "vector_dim", 0).text, "m") == 0;
  const int64_t line = is_set(on->instance, "bypass_cache") ? 16 : 1, across = along_m ? line : 1,
                along = along_m ? 1 : line;
  for (int i = 0; i < COUNT(sizes); i++)
    offer_sizes(on, sizes[i][0], (sizes[i][1] + across - 1) / across * across,
                (sizes[i][2] + along - 1) / along * along);
  offer_shape(on, "5x16x24:800,1,32+1", "");
  offer_shape(on, "5x16x24:800,32,1+3", "");
  offer_shape(on, "3x19x8@0,2,1", "reduce=2");
}

/* Any rank, any reduced axes, and any order and gaps. */
static void visit_general(sweep *on) {
  for (int round = 0; round < 10; round++) {
    const int rank = (int)draw(1, 6);
    int64_t shape[KILN_MAX_RANK], order[KILN_MAX_RANK], strides[KILN_MAX_RANK],
        reduced[KILN_MAX_RANK], stride = draw(1, 2);
    int count = 0;
    draw_permutation(rank, order);
    for (int i = 0; i < rank; i++) {
      shape[order[i]] = draw(round == 9 ? 0 : 1, rank > 3 ? 3 : rank > 1 ? 9 : 300);
      strides[order[i]] = stride;
      stride = stride * (shape[order[i]] + !shape[order[i]]) + draw(0, 1);
      if (draw(0, 2) > 0)
        reduced[count++] = i;
    }
    char *layout = format_text("%s:%s+%" PRId64, joined(shape, rank, 'x').text,
                               joined(strides, rank, ',').text, draw(0, 3));
    char *axes = format_text("reduce=%s", count ? joined(reduced, count, ',').text : "none");
    offer_shape(on, layout, axes);
    free(layout);
    free(axes);
  }
}

static void sweep_ops(const char *gpu[3], const char *cpu, int least, void (*on_gpu)(sweep *),
                      void (*on_cpu)(sweep *)) {
  const bool is_cpu = kiln_device_describe(test_device())->level;
  const char *const ops[] = {"fwd", "bwd", "infer"};
  for (int i = 0; i < COUNT(ops); i++) {
    if (is_cpu ? !cpu : !gpu[i])
      continue;
    char *algorithm = format_text("batchnorm_%s/%s", ops[i], is_cpu ? cpu : gpu[i]);
    sweep_algorithm(algorithm, least, is_cpu ? on_cpu : on_gpu);
    free(algorithm);
  }
}

TEST(groups_of_blocks_and_cpu_tiles) {
  sweep_ops((const char *[]){"multiblock", "multiblock", "stream"}, "cpu_tiled", 7, visit_gpu,
            visit_cpu);
}

TEST(single_blocks) {
  if (kiln_device_describe(test_device())->level)
    skip("the CPU has no such algorithm");
  sweep_ops((const char *[]){"single", "single", NULL}, NULL, 5, visit_gpu, NULL);
}

TEST(general_instances) {
  sweep_ops((const char *[]){"general", "general", "general"}, "cpu_general", 7, visit_general,
            visit_general);
}
