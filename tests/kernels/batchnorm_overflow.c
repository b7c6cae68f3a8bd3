/* BatchNorm of values whose squares are above or below f32's range, on every instance. */
#include <math.h>

#include "support/sweep.h"

/* Each channel is `size` and its negative in turn. So is dy, with `gradient`. Each scale is 1. */
static void check_sizes(const char *line, double size, double gradient, double wanted) {
  kiln_problem *problem = problem_of("%s", line);
  trial on;
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  for (int input = 0; input < on.info->input_count; input++) {
    const kiln_operand *tensor = on.info->inputs[input];
    for (int64_t i = 0; i < tensor->span; i++) {
      const double sign = i / tensor->strides[0] % 2 ? -1 : 1;
      set_input(&on, input, i,
                strcmp(tensor->name, "x") == 0         ? sign * size
                : strcmp(tensor->name, "dy") == 0      ? sign * gradient
                : strcmp(tensor->name, "inv_std") == 0 ? 1 / size
                : strcmp(tensor->name, "mean") == 0    ? 0
                                                       : 1);
    }
  }
  kiln_candidate ranked[64];
  size_t count = 0;
  CHECK_OK(kiln_rank(test_device(), problem, NULL, ranked, COUNT(ranked), &count));
  const double unit = strstr(line, "bwd") ? gradient / size : 1;
  const bool in_range = size >= 1e-17 && size <= 1e17 && (size < 1e7 || gradient == 1);
  for (size_t i = 0; i < count; i++) {
    const kiln_instance_info *instance = &ranked[i].instance->info;
    kiln_plan *plan = NULL;
    CHECK_OK(kiln_plan_named(test_device(), problem, NULL, instance->name, &plan));
    CHECK_SUCCEEDS(trial_run(&on, plan));
    const double got = get_output(&on, 0, 0) / unit;
    CHECK_THAT(fabs(got - wanted) < 1e-4 || (isnan(got) && !in_range), "%s at %g: %g, not %g",
               instance->name, size, got, wanted);
    kiln_plan_destroy(plan);
  }
  trial_destroy(&on);
  kiln_problem_destroy(problem);
}

static void check_size(const char *line, double size, double wanted) {
  check_sizes(line, size, 1, wanted);
}

TEST(forward_is_right_or_nan) {
  static const double sizes[] = {1e17, 3e18, 1e19, 2e19, 1e25, 3e38};
  for (int i = 0; i < COUNT(sizes); i++) {
    check_size("batchnorm_fwd x=f32:64x16", sizes[i], 2);
    check_size("batchnorm_fwd x=f32:4x2x512", sizes[i], 2);
  }
  check_size("batchnorm_fwd x=f64:64x16", 1e160, 2);
  check_size("batchnorm_fwd x=f32:64x16 eps=0", 1e-17, 2);
  check_size("batchnorm_fwd x=f32:64x16 eps=0", 5e-23, 2);
  check_size("batchnorm_fwd x=f32:4x2x512 eps=0", 5e-23, 2);
}

/* A dy that is in proportion to x is all taken out again. */
TEST(backward_is_right_or_nan) {
  static const double sizes[] = {1e17, 1e19, 1e22, 1e25, 1e30};
  for (int i = 0; i < COUNT(sizes); i++) {
    check_size("batchnorm_bwd x=f32:64x16 stats=saved", sizes[i], 0);
    check_size("batchnorm_bwd x=f32:4x2x512 stats=recompute", sizes[i], 0);
  }
  check_size("batchnorm_bwd x=f64:64x16 stats=saved", 1e170, 0);
  check_sizes("batchnorm_bwd x=f32:64x16 stats=saved", 1e17, 1e-11, 0);
  check_sizes("batchnorm_bwd x=f32:64x16 stats=saved", 1e10, 1e-25, 0);
  /* Gradients that vanish in training must not turn into NaN. */
  check_sizes("batchnorm_bwd x=f32:64x16 stats=saved", 10, 1e-36, 0);
}
