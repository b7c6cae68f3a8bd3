/* BatchNorm's results on chosen data, by every instance that supports each problem. */
#include <math.h>
#include <stdlib.h>

#include "kiln/check.h"
#include "kiln/check/elements.h"
#include "kiln/check/strings.h"
#include "support/sweep.h"

typedef double source(int64_t channel, int64_t index);

static int input_of(const trial *on, const char *name) {
  int input = 0;
  while (strcmp(on->info->inputs[input]->name, name) != 0)
    input++;
  return input;
}

static double output_at(trial *on, const char *name, int64_t offset) {
  int output = 0;
  while (strcmp(on->info->outputs[output]->name, name) != 0)
    output++;
  return get_output(on, output, offset);
}

static double given(const trial *on, const char *name, int64_t offset) {
  return kiln_input_value(&on->host, input_of(on, name), offset);
}

/* Axis 1 is the channel. Without a source, x is random. */
static void run_all(const char *line, source *values, void (*inspect)(trial *)) {
  kiln_problem *problem = problem_of("%s", line);
  trial on;
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  const kiln_operand *x = on.info->inputs[0];
  const kiln_walk order = kiln_walk_of(x);
  kiln_element at = {0};
  for (int64_t i = 0; values && i < x->elements; i++, kiln_walk_on(&order, &at))
    set_input(&on, 0, at.offset, values(at.coord[1], at.offset - at.coord[1] * x->strides[1]));
  verify_all(&on, inspect);
  trial_destroy(&on);
  kiln_problem_destroy(problem);
}

static double noise(int64_t channel, int64_t index) {
  return (double)(kiln_mix((uint64_t)channel, (uint64_t)index) >> 11) * 0x1p-52 - 1;
}

static double large_mean(int64_t channel, int64_t index) {
  return 1e4 + 0.5 * sqrt(3) * noise(channel, index);
}

static void has_variance_of_a_quarter(trial *on) {
  for (int c = 0; c < on->info->inputs[0]->shape[1]; c++)
    CHECK(fabs(pow(output_at(on, "inv_std", c), -2) - 0.25) < 0.025);
}

TEST(a_large_mean_keeps_the_variance) {
  const kiln_string line = kiln_format("batchnorm_fwd x=f32:2x%dx32x32", is_simulated() ? 8 : 64);
  run_all(line.text, large_mean, has_variance_of_a_quarter);
  run_all(kiln_format("%s@0,2,3,1", line.text).text, large_mean, has_variance_of_a_quarter);
  run_all("batchnorm_bwd x=f32:2x8x32x32 stats=recompute", large_mean, NULL);
  run_all("batchnorm_bwd x=f32:2x8x32x32@0,2,3,1 stats=recompute", large_mean, NULL);
}

/* Equal terms all round the same way, so the error of their sum grows with its length. The first
 * value gives the mean more bits than a 16-bit x has. */
static double two_values(int64_t channel, int64_t index) {
  const double size = 1.5 + 0.5 * noise(channel, 0);
  return index == 0 ? 0.01 : __builtin_parityll((uint64_t)index) ? size : -size;
}

static void has_m2_within_32_roundings(trial *on) {
  const kiln_operand *x = on->info->inputs[0];
  for (int64_t c = 0; c < x->shape[1]; c++) {
    double sum = 0, squares = 0;
    for (int64_t k = 0; k < x->shape[2]; k++) {
      const double value = given(on, "x", c * x->strides[1] + k * x->strides[2]);
      sum += value, squares += value * value;
    }
    const double m2 = squares - sum * sum / (double)x->shape[2];
    CHECK(fabs(output_at(on, "state", x->shape[1] + c) - m2) < 32 * 0x1p-24 * m2);
  }
}

TEST(equal_squares_do_not_drift) {
  for (int i = 0; i < 2; i++) {
    const kiln_string line = kiln_format("batchnorm_fwd x=%s:1x%dx1024 step=stats",
                                         i ? "bf16" : "f32", is_simulated() ? 16 : 32);
    run_all(line.text, two_values, has_m2_within_32_roundings);
  }
}

static double constant(int64_t channel, int64_t index) {
  (void)index;
  return (const double[]){1e10, -1e10, 0.1, -3333.3, 0}[channel % 5];
}

static void gives_the_bias(trial *on) {
  const kiln_operand *y = on->info->outputs[0];
  for (int64_t c = 0; c < y->shape[1]; c++)
    CHECK_EQUAL(output_at(on, "y", c * y->strides[1] + 3 * y->strides[2]), given(on, "bias", c));
}

TEST(a_constant_channel_gives_its_bias) {
  run_all("batchnorm_fwd x=f32:1x5x10x10", constant, gives_the_bias);
  run_all("batchnorm_fwd x=f32:1x5x10x10@0,2,3,1", constant, gives_the_bias);
  run_all("batchnorm_fwd x=f32:60x8x7x7", constant, gives_the_bias);
  run_all("batchnorm_fwd x=f32:60x8x7x7@0,2,3,1", constant, gives_the_bias);
}

/* Variances from 1e-12 to 1e16, and a first value that is far from the rest. */
static double extremes(int64_t channel, int64_t index) {
  return channel % 2  ? pow(10, 2 * (double)channel - 8) * noise(channel, index)
         : index == 0 ? 0
                      : 1e3 + noise(channel, index);
}

TEST(extreme_variances_and_outliers) {
  run_all("batchnorm_fwd x=f32:9x8x784 eps=0", extremes, NULL);
  run_all("batchnorm_fwd x=f32:9x8x784@0,2,1 eps=0", extremes, NULL);
  run_all("batchnorm_fwd x=f32:40x8x49 eps=0", extremes, NULL);
  run_all("batchnorm_bwd x=f32:9x8x784 eps=0", extremes, NULL);
  run_all("batchnorm_fwd x=f64:9x8x784@0,2,1 eps=0", extremes, NULL);
}

static double nan_in_channel_3(int64_t channel, int64_t index) {
  return channel == 3 && index == 0 ? NAN : noise(channel, index);
}

static void only_channel_3_is_nan(trial *on) {
  const kiln_operand *result = on->info->outputs[0];
  for (int c = 0; c < 8; c++)
    CHECK_EQUAL(isnan(get_output(on, 0, c * result->strides[1] + 48 * result->strides[2])) != 0,
                c == 3);
}

static void dx_is_a_number(trial *on) {
  CHECK(!isnan(output_at(on, "dx", 3 * on->info->outputs[0]->strides[1])));
}

TEST(a_nan_stays_in_its_channel) {
  run_all("batchnorm_fwd x=f16:3x8x49", nan_in_channel_3, only_channel_3_is_nan);
  run_all("batchnorm_bwd x=f16:3x8x49", nan_in_channel_3, only_channel_3_is_nan);
  run_all("batchnorm_fwd x=f32:3x8x49@0,2,1", nan_in_channel_3, only_channel_3_is_nan);
  run_all("batchnorm_bwd x=f32:3x8x49 stats=frozen", nan_in_channel_3, dx_is_a_number);
}

static void keeps_the_running_statistics(trial *on) {
  for (int c = 0; c < 5; c++) {
    CHECK_EQUAL(output_at(on, "running_mean", c), given(on, "running_mean", c));
    CHECK_EQUAL(output_at(on, "running_var", c), given(on, "running_var", c));
  }
}

static void has_no_gradient(trial *on) {
  CHECK(output_at(on, "dscale", 4) == 0 && output_at(on, "dbias", 4) == 0);
}

TEST(an_empty_batch_changes_nothing) {
  run_all("batchnorm_fwd x=f32:0x5x9 running_mean=f32:5 running_var=f32:5", NULL,
          keeps_the_running_statistics);
  run_all("batchnorm_bwd x=f32:0x5x9 eps=0", NULL, has_no_gradient);
  run_all("batchnorm_infer x=f32:0x5x9", NULL, NULL);
  run_all("batchnorm_fwd x=f32:4x0x9", NULL, NULL);
}

TEST(many_rows_and_one_row) {
  run_all("batchnorm_infer x=f32:65536x1x1x1", NULL, NULL);
  run_all(kiln_format("batchnorm_fwd x=f32:%s", is_simulated() ? "6272x8" : "200704x32").text, NULL,
          NULL);
  run_all("batchnorm_fwd x=f32:1x256x1x1 running_variance=biased", NULL, NULL);
}

TEST(results_may_overwrite_inputs) {
  run_all("batchnorm_fwd x=f16:70x8x49 y=same:x", NULL, NULL);
  run_all("batchnorm_fwd x=f32:70x24x49@0,2,1 y=same:x", NULL, NULL);
  run_all("batchnorm_bwd x=f16:70x8x49 dx=same:dy stats=saved", NULL, NULL);
  run_all("batchnorm_bwd x=f32:70x24x49@0,2,1 dx=same:x", NULL, NULL);
}

TEST(each_tensor_has_its_own_strides) {
  run_all(
      "batchnorm_bwd x=f32:4x8x12 dy=f32:4x8x12@0,2,1 dx=f32:4x8x12@2,1,0 scale=f32:8:3 stats=saved",
      NULL, NULL);
  run_all("batchnorm_bwd x=f32:4x8x12 dy=f32:4x8x12:0,0,0 dx=f32:4x8x12:200,16,1 dscale=f32:1x8x1",
          NULL, NULL);
  run_all("batchnorm_fwd x=f16:4x8x16 y=f16:4x8x16:400,24,1 scale=f32:8+1 mean=f32:8:2", NULL,
          NULL);
  run_all("batchnorm_fwd x=f32:3x4x5x6 reduce=1,3 scale=f32:3x5@1,0 fn=add fn.b=i8:4x1x6", NULL,
          NULL);
  run_all("batchnorm_bwd x=f32:4x8x12 fn=relu_grad fn.y=f32:4x8x12:0,12,1", NULL, NULL);
}

TEST(states_merge) {
  run_all("batchnorm_fwd step=merge state=f32:7x3x300 running_variance=unbiased", NULL, NULL);
  run_all("batchnorm_fwd step=merge state=f64:1x3x4x5@3,1,0,2 mean=f32", NULL, NULL);
  run_all("batchnorm_fwd step=merge state=f32:2x3", NULL, NULL);
}

static void repeats(trial *on) {
  static kiln_candidate ranked[64];
  static size_t count, next;
  if (next == count) {
    CHECK_OK(kiln_rank(on->device, on->problem, NULL, ranked, COUNT(ranked), &count));
    next = 0;
  }
  const buffer *result = on->outputs[0];
  unsigned char *first = allocate(2, result->bytes);
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_plan_named(on->device, (kiln_problem *)on->problem, NULL,
                           ranked[next++].instance->info.name, &plan));
  CHECK_OK(kiln_download(on->device, first, result->device, result->bytes));
  CHECK_SUCCEEDS(trial_run(on, plan));
  CHECK_OK(kiln_download(on->device, first + result->bytes, result->device, result->bytes));
  CHECK(memcmp(first, first + result->bytes, result->bytes) == 0);
  kiln_plan_destroy(plan);
  free(first);
}

TEST(results_repeat_bit_for_bit) {
  const int images = is_simulated() ? 5 : 12;
  run_all(kiln_format("batchnorm_fwd x=f32:%dx8x784", images).text, NULL, repeats);
  run_all(kiln_format("batchnorm_bwd x=f32:%dx8x784@0,2,1", images).text, NULL, repeats);
}
