/* What BatchNorm's problems infer and refuse, and what its verifier catches. */
#include <math.h>

#include "support/sweep.h"

TEST(what_is_left_out_is_inferred) {
  check_printed(
      "batchnorm_fwd x=f16:2x3x4@0,2,1",
      "batchnorm_fwd x=f16:2x3x4@0,2,1 scale=f32:3 bias=f32:3 y=f16:2x3x4@0,2,1 mean=f32:3 inv_std=f32:3 reduce=0,2 eps=1e-05 momentum=0.1");
  check_printed(
      "batchnorm_fwd x=f64:2x3 running_mean=f64 running_var=f64 save=no fn=scale fn.alpha=2",
      "batchnorm_fwd fn=scale x=f64:2x3 scale=f64:3 bias=f64:3 running_mean=f64:3 running_var=f64:3 y=f64:2x3 reduce=0 save=no running_variance=unbiased eps=1e-05 momentum=0.1 fn.alpha=2");
  check_printed(
      "batchnorm_bwd x=f32:2x3x4 reduce=1 fn=relu_grad",
      "batchnorm_bwd fn=relu_grad x=f32:2x3x4 dy=f32:2x3x4 scale=f32:2x4 fn.y=f32:2x3x4 dx=f32:2x3x4 dscale=f32:2x4 dbias=f32:2x4 reduce=1 stats=recompute eps=1e-05");
  check_printed(
      "batchnorm_bwd x=f32:2x3 mean=f32:3 inv_std=f32:3",
      "batchnorm_bwd x=f32:2x3 dy=f32:2x3 scale=f32:3 mean=f32:3 inv_std=f32:3 dx=f32:2x3 dscale=f32:3 dbias=f32:3 reduce=0 stats=saved eps=1e-05");
  check_printed(
      "batchnorm_fwd x=f32:2x3 step=stats reduce=none",
      "batchnorm_fwd x=f32:2x3 state=f32:3x2x3 step=stats reduce=none eps=1e-05 momentum=0.1");
}

TEST(mistakes_are_named) {
  const char *const cases[][2] = {
      {"batchnorm_fwd x=f32:1x256x1x1 running_mean=f32:256 running_var=f32:256",
       "one value per channel"},
      {"batchnorm_fwd x=f32:1x256x1x1 running_variance=unbiased", "one value per channel"},
      {"batchnorm_fwd x=f32:2x3 running_var=f32:3", "running_var is given without running_mean"},
      {"batchnorm_bwd x=f32:2x3 mean=f32:3", "mean is given without inv_std"},
      {"batchnorm_bwd x=f32:2x3 mean=f32:3 inv_std=f32:3 stats=recompute",
       "no use for it with stats=recompute"},
      {"batchnorm_bwd x=f32:2x3 stats=kept", "saved, recompute, frozen"},
      {"batchnorm_bwd x=f32:2x3 dy=f32:3x2", "dy has the shape 3x2, but should have 2x3"},
      {"batchnorm_bwd x=f32:2x3 step=apply", "has no step=apply"},
      {"batchnorm_fwd scale=f32:3", "x is missing"},
      {"batchnorm_fwd x=i8:2x3", "x is i8"},
      {"batchnorm_fwd x=f32:2x3 scale=f32:2", "scale has the shape 2, but should have 3"},
      {"batchnorm_fwd x=f32:2x3 reduce=2", "axis 2"},
      {"batchnorm_fwd x=f32:2x3 reduce=0,0", "twice"},
      {"batchnorm_fwd x=f32:2x3 eps=-1", "eps = -1"},
      {"batchnorm_fwd x=f32:2x3 momentum=1.5", "outside 0 to 1"},
      {"batchnorm_fwd x=f32:2x3 fn=sum_diff", "2 outputs"},
      {"batchnorm_fwd x=f32:2x3 fn=scale alpha=2", "fn.alpha"},
      {"batchnorm_fwd x=f32:2x3 fn=add fn.b=f32:2", "should broadcast to 2x3"},
      {"batchnorm_fwd x=f32:2x3 mean=same:scale", "overlaps"},
      {"batchnorm_fwd x=f32:2x3 step=stats state=f16", "needs f32 or f64"},
      {"batchnorm_fwd state=f32:2x4x5 step=merge", "states x 3 x channels"},
      {"batchnorm_infer x=f32:2x3 momentum=0.1", "unknown key"}};
  for (int i = 0; i < COUNT(cases); i++) {
    kiln_problem *problem = NULL;
    CHECK_FAILS(kiln_problem_parse(cases[i][0], &problem), KILN_INVALID, cases[i][1]);
  }
}

TEST(a_run_s_scalars_are_checked_and_used) {
  const float x[] = {1, 3}, scale = 1, bias = 0;
  float y[2], running[] = {10, 10};
  const kiln_tensor_desc one = {.type = KILN_F32};
  const kiln_batchnorm desc = {.x = {.type = KILN_F32, .rank = 2, .shape = (const int64_t[]){2, 1}},
                               .running_mean = one,
                               .running_var = one,
                               .discard_stats = true};
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_problem_batchnorm_fwd(&desc, &problem));
  CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
  kiln_args args = {.inputs = {x, &scale, &bias, &running[0], &running[1]},
                    .outputs = {y, &running[0], &running[1]},
                    .scalars = (const double[]){3, 2}};
  CHECK_FAILS(kiln_run(plan, &args, NULL, NULL), KILN_INVALID, "momentum = 2");
  args.scalars = (const double[]){3, 0.25};
  CHECK_OK(kiln_run(plan, &args, NULL, NULL));
  CHECK(y[0] == -0.5F && y[1] == 0.5F && running[0] == 8 && running[1] == 8);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

/* Also where a tensor passes 2^31 elements, the grid is within HIP's limits. */
TEST(the_workspace_and_the_grid_stay_small) {
  const char *const lines[] = {"batchnorm_fwd x=f32:256x128x294x294",
                               "batchnorm_bwd x=f16:256x128x294x294@0,2,3,1",
                               "batchnorm_bwd x=f16:256x128x56x56"};
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    for (int i = 0; i < COUNT(lines); i++) {
      kiln_problem *problem = problem_of("%s", lines[i]);
      kiln_candidate ranked[64];
      size_t count = 0;
      CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
      CHECK(count > 0 && count <= COUNT(ranked));
      for (size_t c = 0; c < count; c++) {
        /* A sample may serve a type only by a chain, which keeps whole tensors there. */
        if (ranked[c].pass_count > 1)
          continue;
        const kiln_instance_info *instance = &ranked[c].instance->info;
        kiln_plan *plan = NULL;
        CHECK_OK(kiln_plan_named(device, problem, NULL, instance->name, &plan));
        const kiln_plan_info *info = kiln_plan_describe(plan);
        CHECK(i == 2 || !strstr(instance->parameters, "index=32"));
        CHECK(info->workspace_bytes <=
              (size_t)128 * info->launches[0]->blocks * 5 * sizeof(double));
        CHECK(info->workspace_bytes < 32 << 20);
        for (int l = 0; l < info->launch_count; l++)
          CHECK((uint64_t)info->launches[l]->blocks * info->launches[l]->threads_per_block <=
                UINT32_MAX);
        kiln_plan_destroy(plan);
      }
      kiln_problem_destroy(problem);
    }
    kiln_device_close(device);
  }
}

/* The kernel sees one value of x or dy moved to where it adds nothing, and the verifier does not.
 */
static void check_dropped_term(const char *line, int input, const char *noticed_in) {
  kiln_problem *problem = problem_of("%s", line);
  kiln_plan *plan = NULL;
  trial on;
  CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
  CHECK_SUCCEEDS(
      trial_create(test_device(), problem, &(trial_data){.kind = KILN_DATA_INTEGERS}, &on));
  set_input(&on, input, 777, 0);
  CHECK_SUCCEEDS(trial_run(&on, plan));
  set_input(&on, input, 777, 7.5);
  ((float *)on.args.inputs[input])[777] = 7.5F;
  CHECK_EQUAL(verify(&on), FAILED);
  CHECK_MENTIONS(last_failure(), noticed_in);
  trial_destroy(&on);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

TEST(the_verifier_notices_one_dropped_term) {
  check_dropped_term("batchnorm_fwd x=f32:20000x2 step=stats", 0, "state[");
  check_dropped_term("batchnorm_bwd x=f32:10000x2 step=sums", 1, "dscale[");
}
