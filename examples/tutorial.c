/* A small network in three ops: a convolution, BatchNorm with a ReLU, and a linear layer with a
 * bias. docs/tutorial.md explains it. */
#include <stdio.h>
#include <stdlib.h>

#include <kiln/kiln.h>

enum { IMAGES = 4, COLOURS = 3, SIDE = 8, CHANNELS = 16, CLASSES = 5 };
enum { FEATURES = CHANNELS * SIDE * SIDE, MOST_ALLOCATIONS = 16 };

static kiln_device *device;
static void *allocations[MOST_ALLOCATIONS];
static int allocation_count;

static void check(kiln_status status) {
  if (status != KILN_OK) {
    fprintf(stderr, "%s\n", kiln_last_error());
    exit(EXIT_FAILURE);
  }
}

static void *allocate(size_t bytes) {
  check(kiln_alloc(device, bytes, &allocations[allocation_count]));
  return allocations[allocation_count++];
}

/* Stands in for data and weights: values from -0.5 to 0.5 that repeat with the period. */
static void *made_up(int count, int period) {
  float *host = malloc((size_t)count * sizeof *host);
  if (!host)
    exit(EXIT_FAILURE);
  for (int i = 0; i < count; i++)
    host[i] = (float)(i % period) / (float)period - 0.5F;
  void *data = allocate((size_t)count * sizeof *host);
  check(kiln_upload(device, data, host, (size_t)count * sizeof *host));
  free(host);
  return data;
}

/* The plan keeps what it needs of the problem. */
static kiln_plan *plan(const char *op, const kiln_key *keys) {
  kiln_problem *problem = NULL;
  kiln_plan *made = NULL;
  check(kiln_problem_create(op, keys, &problem));
  check(kiln_plan_best(device, problem, NULL, &made));
  kiln_problem_destroy(problem);
  return made;
}

int main(void) {
  check(kiln_device_open("auto", &device));

  const kiln_tensor_desc images = {KILN_F32, 4, .shape = (int64_t[]){IMAGES, COLOURS, SIDE, SIDE}};
  const kiln_tensor_desc filters = {KILN_F32, 4, .shape = (int64_t[]){CHANNELS, COLOURS, 3, 3}};
  const kiln_tensor_desc maps = {KILN_F32, 4, .shape = (int64_t[]){IMAGES, CHANNELS, SIDE, SIDE}};
  const kiln_tensor_desc rows = {KILN_F32, 2, .shape = (int64_t[]){IMAGES, FEATURES}};
  const kiln_tensor_desc weights = {KILN_F32, 2, .shape = (int64_t[]){FEATURES, CLASSES}};

  kiln_plan *conv = plan(
      "conv_fwd",
      (kiln_key[]){{"x", .tensor = &images}, {"w", .tensor = &filters}, {"pad", .number = 1}, {0}});
  kiln_plan *norm = plan("batchnorm_fwd", (kiln_key[]){{"x", .tensor = &maps},
                                                       {"y", .text = "same:x"},
                                                       {"fn", .text = "relu"},
                                                       {"save", .text = "no"},
                                                       {0}});
  kiln_plan *linear = plan(
      "gemm",
      (kiln_key[]){{"a", .tensor = &rows}, {"b", .tensor = &weights}, {"c", .text = "f32:5"}, {0}});

  kiln_plan *const plans[] = {conv, norm, linear};
  size_t workspace_bytes = 0;
  for (int i = 0; i < 3; i++) {
    const kiln_plan_info *info = kiln_plan_describe(plans[i]);
    workspace_bytes =
        info->workspace_bytes > workspace_bytes ? info->workspace_bytes : workspace_bytes;
    printf("planned %s\n", kiln_instance_describe(info->instance)->name);
  }
  void *workspace = allocate(workspace_bytes);

  float scores[IMAGES][CLASSES];
  void *x = made_up(IMAGES * COLOURS * SIDE * SIDE, 31), *w = made_up(CHANNELS * COLOURS * 9, 23);
  void *scale = made_up(CHANNELS, 7), *shift = made_up(CHANNELS, 5);
  void *matrix = made_up(FEATURES * CLASSES, 19), *bias = made_up(CLASSES, 3);
  void *hidden = allocate(sizeof(float) * IMAGES * FEATURES), *out = allocate(sizeof scores);

  check(kiln_run_by_name(
      conv, (kiln_arg[]){{"x", .data = x}, {"w", .data = w}, {"y", .data = hidden}, {0}}, workspace,
      NULL));
  check(kiln_run_by_name(norm,
                         (kiln_arg[]){{"x", .data = hidden},
                                      {"scale", .data = scale},
                                      {"bias", .data = shift},
                                      {"eps", .number = 1e-3},
                                      {0}},
                         workspace, NULL));
  check(kiln_run_by_name(linear,
                         (kiln_arg[]){{"a", .data = hidden},
                                      {"b", .data = matrix},
                                      {"c", .data = bias},
                                      {"d", .data = out},
                                      {0}},
                         workspace, NULL));
  check(kiln_download(device, scores, out, sizeof scores));

  for (int image = 0; image < IMAGES; image++) {
    printf("scores");
    for (int i = 0; i < CLASSES; i++)
      printf(" %8.4f", scores[image][i]);
    printf("\n");
  }
  for (int i = 0; i < 3; i++)
    kiln_plan_destroy(plans[i]);
  for (int i = 0; i < allocation_count; i++)
    kiln_free(device, allocations[i]);
  kiln_device_close(device);
  return EXIT_SUCCESS;
}
