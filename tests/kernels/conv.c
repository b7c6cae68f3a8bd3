/* Convolution in all three directions, with every instance that takes each problem. */
#include <stdio.h>

#include "support/sweep.h"

enum { X, W, Y };

typedef struct layer {
  word tensor[3], settings;
} layer;

static word tensor_text(const char *type, int rank, const int64_t *shape, int order, bool aligned) {
  int64_t axes[5] = {0, 1, 2, 3, 4};
  for (int i = 1; order == 1 && i < rank; i++)
    axes[i] = i + 1 < rank ? i + 1 : 1;
  if (order == 2)
    draw_permutation(rank, axes);
  word text;
  snprintf(text.text, sizeof text.text, "%s:%.60s@%.20s+%d", type, joined(shape, rank, 'x').text,
           joined(axes, rank, ',').text, aligned ? 0 : (int)draw(0, 3) / 3);
  return text;
}

static word settings_text(int rank, int64_t settings[4][3], int64_t groups) {
  word text;
  snprintf(text.text, sizeof text.text,
           "stride=%.9s dilation=%.9s pad_lo=%.9s pad_hi=%.9s groups=%d",
           joined(settings[0], rank, ',').text, joined(settings[1], rank, ',').text,
           joined(settings[2], rank, ',').text, joined(settings[3], rank, ',').text, (int)groups);
  return text;
}

/* Small, with everything else that a convolution has drawn at random. One in four is pointwise. */
static layer draw_layer(const char *type, int most_rank, bool by_vectors) {
  const int rank = (int)draw(1, most_rank), order = by_vectors ? 1 : (int)draw(0, 2);
  const bool pointwise = draw(0, 3) == 0;
  const int64_t groups = draw(0, 1) ? 1 : draw(2, 3), images = draw(1, 2);
  const int64_t channels = by_vectors || draw(0, 1) ? 8 * draw(1, 3) : draw(1, 19);
  const int64_t filters = by_vectors || draw(0, 1) ? 8 * draw(1, 3) : draw(1, 19);
  int64_t shapes[3][5] = {
      {images, groups * channels}, {groups * filters, channels}, {images, groups * filters}};
  int64_t settings[4][3];
  for (int i = 0; i < rank; i++) {
    const int64_t filter = shapes[W][2 + i] = pointwise ? 1 : draw(1, 5 - rank);
    const int64_t stride = settings[0][i] = draw(0, 1) ? 1 : draw(2, 5 - rank);
    const int64_t span = (settings[1][i] = draw(1, 3)) * (filter - 1) + 1;
    const int64_t padding = (settings[2][i] = pointwise ? 0 : draw(0, 3)) +
                            (settings[3][i] = pointwise ? 0 : draw(0, 2));
    shapes[X][2 + i] =
        (span > padding ? span - padding : 1) + draw(0, rank == 1 ? 70 : 12 / rank / rank);
    shapes[Y][2 + i] = (shapes[X][2 + i] + padding - span) / stride + 1;
  }
  layer made;
  for (int t = X; t <= Y; t++)
    made.tensor[t] = tensor_text(type, rank + 2, shapes[t], order, by_vectors);
  made.settings = settings_text(rank, settings, groups);
  return made;
}

typedef struct line {
  char text[1024];
} line;

/* The op that gives tensor `sought`, or its gradient. */
static line line_of(const layer *of, int sought, const char *more) {
  static const char *const ops[] = {"conv_bwd_data", "conv_bwd_weight", "conv_fwd"};
  line made;
  snprintf(made.text, sizeof made.text, "%s %s=%s %s=%s %s=%s %s %s", ops[sought],
           sought == X ? "dx" : "x", of->tensor[X].text, sought == W ? "dw" : "w",
           of->tensor[W].text, sought == Y ? "y" : "dy", of->tensor[Y].text, of->settings.text,
           more);
  return made;
}

static bool is_simulated(void) {
  return strncmp(kiln_device_describe(test_device())->model, "simulated", 9) == 0;
}

static int sought_by(const kiln_instance_info *info) {
  return strstr(info->op, "data") ? X : strstr(info->op, "weight") ? W : Y;
}

static void visit(sweep *to) {
  const kiln_instance_info *info = &to->instance->info;
  const int sought = sought_by(info);
  static const char *const types[] = {"f32", "f16", "bf16", "f64"};
  const word type = parameter(to->instance, "type", 0);
  const bool by_vectors =
      number(to->instance, "a_vector", 0, 1) * number(to->instance, "b_vector", 0, 1) > 1;
  const bool rare = info->general && strcmp(info->function, "copy") != 0;
  const int draws = rare ? 2 : is_simulated() ? 4 : *type.text ? 16 : 60;
  for (int i = 0; i < draws; i++) {
    const layer drawn =
        draw_layer(*type.text ? type.text : types[draw(0, info->general ? 3 : 2)],
                   (int)number(to->instance, "axes", 0, 3), by_vectors && i % 2 == 0);
    char more[96] = "";
    if (sought == Y)
      snprintf(more, sizeof more, "epilogue=%s %s", info->function, i % 2 ? "bias=f32" : "");
    offer(to, "%s", line_of(&drawn, sought, more).text);
  }
  /* Several tiles or blocks along every axis of the GEMM. */
  const char *const shapes[][4] = {
      {"2x72x9x7@0,2,3,1", "136x72x3x2@0,2,3,1", "2x136x9x8@0,2,3,1", "pad=1"},
      {"3x8x800@0,2,1", "8x8x9@0,2,1", "3x8x792@0,2,1", ""}};
  for (int i = 0; i < 2 && !rare; i++) {
    layer large;
    for (int t = X; t <= Y; t++)
      snprintf(large.tensor[t].text, sizeof large.tensor[t].text, "%.4s:%s",
               *type.text ? type.text : "f32", shapes[i][t]);
    snprintf(large.settings.text, sizeof large.settings.text, "%s%s%s", shapes[i][3],
             sought == Y ? " epilogue=" : "", sought == Y ? info->function : "");
    offer(to, "%s", line_of(&large, sought, "").text);
  }
}

static void sweep_directions(const char *algorithm, void (*each)(sweep *)) {
  static const char *const ops[] = {"conv_fwd", "conv_bwd_data", "conv_bwd_weight"};
  for (int i = 0; i < COUNT(ops); i++) {
    char path[64];
    snprintf(path, sizeof path, "%s/%s", ops[i], algorithm);
    sweep_algorithm(path, 2, each);
  }
}

/* What a layer of some kind has, beside what is drawn for its spatial axes. */
typedef struct outline {
  const char *type;
  int rank, order; /* as tensor_text takes it */
  bool aligned;
  int64_t images, groups, channels, filters;
  int64_t most_filter, strides[2], most_dilation, spare[2]; /* x has `spare` more than one window */
} outline;

static layer layer_of(const outline *of) {
  int64_t shapes[3][5] = {{of->images, of->groups * of->channels},
                          {of->groups * of->filters, of->channels},
                          {of->images, of->groups * of->filters}};
  int64_t settings[4][3];
  for (int i = 0; i < of->rank; i++) {
    const int64_t filter = shapes[W][2 + i] = draw(1, of->most_filter);
    const int64_t stride = settings[0][i] = draw(of->strides[0], of->strides[1]);
    const int64_t span = (settings[1][i] = draw(1, of->most_dilation)) * (filter - 1) + 1;
    const int64_t padding = (settings[2][i] = draw(0, 2)) + (settings[3][i] = draw(0, 2));
    shapes[X][2 + i] = (span > padding ? span - padding : 1) + draw(of->spare[0], of->spare[1]);
    shapes[Y][2 + i] = (shapes[X][2 + i] + padding - span) / stride + 1;
  }
  layer made = {.settings = settings_text(of->rank, settings, of->groups)};
  for (int t = X; t <= Y; t++)
    made.tensor[t] = tensor_text(of->type, of->rank + 2, shapes[t], of->order, of->aligned);
  return made;
}

/* The forward pass gets the instance's epilogue, and a bias of some type or none. */
static void offer_outline(sweep *to, const outline *of, const char *bias) {
  const int sought = sought_by(&to->instance->info);
  const layer made = layer_of(of);
  char more[96] = "";
  if (sought == Y)
    snprintf(more, sizeof more, "epilogue=%s %s%.4s", to->instance->info.function,
             bias ? "bias=" : "", bias ? bias : "");
  offer(to, "%s", line_of(&made, sought, more).text);
}

/* Up to a few tiles of positions. Every other one has no stride. The first half are channels last,
 * and the rest need copies: for their order, their alignment, or their few or odd channels. */
static void visit_hopper(sweep *to) {
  const word type = parameter(to->instance, "type", 0);
  const bool deep = number(to->instance, "axes", 0, 2) == 3;
  for (int i = 0; i < 28; i++) {
    const bool copies = i >= 14, few = copies && i % 4 < 2;
    const int rank = deep ? 3 : i % 5 == 4 ? 1 : 2;
    const int64_t groups = i % 3 == 2 && !few ? 2 : 1, unit = groups > 1 ? 64 : 8;
    const int64_t spare = rank == 1 ? 150 : rank == 2 ? 11 : 5;
    const outline of = {.type = type.text,
                        .rank = rank,
                        .order = copies ? (int)draw(0, 2) : 1,
                        .aligned = !copies,
                        .images = i == 0 ? 70 : draw(1, 3),
                        .groups = groups,
                        .channels = few      ? draw(1, 16)
                                    : copies ? draw(33, 80)
                                             : unit * draw(1, 128 / unit),
                        .filters = copies && i % 7 == 0 ? draw(33, 80) : unit * draw(1, 128 / unit),
                        .most_filter = i == 0         ? 2
                                       : few && !deep ? 7
                                                      : 3,
                        .strides = {1, i % 2 ? 3 - deep : 1},
                        .most_dilation = few && i % 8 ? 1 : 2,
                        .spare = {i == 0 ? spare : 0, spare}};
    offer_outline(to, &of, i % 4 ? NULL : type.text);
  }
  /* It must refuse these, or else get them right. */
  for (int i = 0; i < 8; i++) {
    const layer drawn = draw_layer(type.text, 3, i % 2);
    offer(to, "%s", line_of(&drawn, sought_by(&to->instance->info), "").text);
  }
}

/* Filters up to two turns wide, and on a real device enough strips for several parts. */
static void visit_depthwise(sweep *to) {
  static const char *const types[] = {"f32", "f16", "bf16"};
  const word type = parameter(to->instance, "type", 0);
  const int64_t vector = number(to->instance, "vector", 0, 1),
                taps = number(to->instance, "taps", 0, 1);
  const int64_t step = number(to->instance, "step", 0, 1);
  const bool any_stride = taps == 1 || sought_by(&to->instance->info) == X;
  const int draws = is_simulated() ? 5 : *type.text ? 14 : 60;
  for (int i = 0; i < draws; i++) {
    const int rank = i == 0 || i % 5 > 1 ? 2 : i % 2 ? 1 : 3;
    const bool large = i == 0, narrow = vector == 1 && i % 3 == 1;
    const int64_t spare = rank == 1 ? 90 : rank == 3 ? 3 : large && !is_simulated() ? 50 : 12;
    const outline of = {.type = *type.text ? type.text : types[draw(0, 2)],
                        .rank = rank,
                        .order = vector > 1 ? 1 : (int)draw(0, 2),
                        .aligned = vector > 1,
                        .images = large && !is_simulated() ? 9 : draw(1, 2),
                        .groups = vector * (large || i == 1 ? draw(25, 40) : draw(1, 5)),
                        .channels = narrow ? draw(1, 3) : 1,
                        .filters = narrow ? draw(1, 3) : 1,
                        .most_filter = large || rank == 3 ? 3 : taps + 3,
                        .strides = {any_stride ? 1 : step, any_stride ? 3 : step},
                        .most_dilation = taps == 1 ? 3 : 1,
                        .spare = {large ? spare / 2 : 0, spare}};
    offer_outline(to, &of, i % 3 ? NULL : i % 2 ? "f32" : of.type);
  }
  /* It must refuse these, or else get them right. */
  for (int i = 0; i < 2; i++) {
    const outline of = {
        *type.text ? type.text : "f32", 2, 1, i == 0, 1, 8, 1, 1, 3, {1, 2}, 2, {0, 5}};
    offer_outline(to, &of, NULL);
  }
}

static void sweep_hopper(const char *algorithm) {
  if (strcmp(kiln_device_describe(test_device())->target, "sm_90a") != 0)
    skip("it needs a Hopper GPU");
  sweep_algorithm(algorithm, 8, visit_hopper);
}

TEST(hopper_forward) {
  sweep_hopper("conv_fwd/hopper");
}

TEST(hopper_backward_data) {
  sweep_hopper("conv_bwd_data/hopper");
}

TEST(hopper_backward_weight) {
  sweep_hopper("conv_bwd_weight/hopper");
}

static bool is_cpu(void) {
  return kiln_device_describe(test_device())->level != NULL;
}

TEST(general) {
  sweep_directions(is_cpu() ? "cpu_general" : "general", visit);
}

TEST(depthwise) {
  sweep_directions(is_cpu() ? "cpu_depthwise" : "depthwise", visit_depthwise);
}

static void sweep_on_gpu(const char *algorithm) {
  if (is_cpu())
    skip("it is an algorithm of GPUs");
  sweep_directions(algorithm, visit);
}

TEST(matrix) {
  sweep_on_gpu("matrix");
}

TEST(tiled) {
  sweep_on_gpu("tiled");
}

TEST(packed) {
  if (!is_cpu())
    skip("it is an algorithm of the CPU");
  sweep_directions("cpu_packed", visit);
}

/* The same small integers for a tensor in each of the three ops. */
static double value_of(int tensor, int64_t offset) {
  return (double)(mix((uint64_t)tensor, (uint64_t)offset) % 5) - 2;
}

/* The inner product of the op's output with the tensor that it is, or is the gradient of. */
static double inner_product(const layer *of, int sought) {
  kiln_problem *problem = problem_of("%s", line_of(of, sought, "").text);
  kiln_plan *plan = NULL;
  trial on;
  CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  const int given[] = {sought == X ? Y : X, sought == W ? Y : W};
  for (int input = 0; input < 2; input++)
    for (int64_t i = 0; i < on.info->inputs[input]->span; i++)
      set_input(&on, input, i, value_of(given[input], i));
  CHECK_SUCCEEDS(trial_run(&on, plan));
  CHECK_SUCCEEDS(verify(&on));
  double sum = 0;
  for (int64_t i = 0; i < on.info->outputs[0]->span; i++)
    sum += value_of(sought, i) *
           read_value(KILN_F32, first_element(on.outputs[0], on.outputs[0]->after), i);
  trial_destroy(&on);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  return sum;
}

TEST(the_three_directions_are_adjoint) {
  int nonzero = 0;
  for (int i = 0; i < (is_simulated() ? 6 : 80); i++) {
    const layer drawn = draw_layer("f32", 3, false);
    const double forward = inner_product(&drawn, Y);
    CHECK_THAT(inner_product(&drawn, X) == forward && inner_product(&drawn, W) == forward, "%s",
               line_of(&drawn, Y, "").text);
    nonzero += forward != 0;
  }
  CHECK(nonzero > 3);
}

TEST(gemm_takes_pointwise_problems) {
  const char *const lines[] = {
      "conv_fwd x=f16:2x16x3x4@0,2,3,1 w=f16:24x16x1x1 bias=f16",
      "conv_fwd x=f32:2x8x5x6 w=f32:8x4x1x1 groups=2 stride=2,3 epilogue=scale epilogue.alpha=3",
      "conv_fwd x=bf16:2x16x8 w=bf16:8x16x1 epilogue=bias_relu",
      "conv_bwd_data dy=f16:2x24x3x4@0,2,3,1 w=f16:24x8x1x1 dx=f16:2x16x3x4@0,2,3,1 groups=2",
      "conv_bwd_weight x=f16:2x16x3x4@0,2,3,1 dy=f16:2x32x3x4@0,2,3,1 dw=f16:32x8x1x1 groups=2",
      "conv_bwd_weight x=f32:1x8x4x4 dy=f32:1x4x4x4 dw=f32:4x8x1x1"};
  const char *general = is_cpu() ? "gemm_cpu_general" : "gemm_general";
  for (int i = 0; i < COUNT(lines); i++) {
    kiln_problem *problem = problem_of("%s", lines[i]);
    const char *function = kiln_problem_option(problem, "epilogue");
    char name[64];
    snprintf(name, sizeof name, "%s%s%s", general, function ? "_" : "", function ? function : "");
    const kiln_instance *instance = NULL;
    CHECK_OK(kiln_instance_find(test_device(), name, &instance));
    CHECK_OK(kiln_supports(test_device(), problem, NULL, instance));
    verify_line(lines[i], NULL, NULL);
    kiln_problem_destroy(problem);
  }
}
