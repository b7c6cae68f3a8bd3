/* What holds between convolution's three directions, and between it and GEMM. */
#include <stdio.h>
#include <stdlib.h>

#include "conv/check/layer.h"
#include "support/sweep.h"

/* The same small integers for a tensor in each of the three ops. */
static double value_of(int tensor, int64_t offset) {
  return (double)(kiln_mix((uint64_t)tensor, (uint64_t)offset) % 5) - 2;
}

/* The inner product of the op's output with the tensor that it is, or is the gradient of. */
static double inner_product(const layer *of, int sought) {
  kiln_problem *problem = problem_of("%s", layer_line(of, sought).text);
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
           kiln_read_value(KILN_F32, first_element(on.outputs[0], on.outputs[0]->after), i);
  trial_destroy(&on);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  return sum;
}

TEST(the_three_directions_are_adjoint) {
  int nonzero = 0;
  for (int i = 0; i < (is_simulated() ? 6 : 80); i++) {
    const layer drawn = small_layer(test_random(), "f32", 3, false);
    const double forward = inner_product(&drawn, Y);
    CHECK_THAT(inner_product(&drawn, X) == forward && inner_product(&drawn, W) == forward, "%s",
               layer_line(&drawn, Y).text);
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
  const char *general =
      kiln_device_describe(test_device())->level ? "gemm_cpu_general" : "gemm_general";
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
