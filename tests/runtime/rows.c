/* What softmax, cross-entropy, the norms, reduce and the pools infer, refuse and allow. */
#include "kiln/op.h"
#include "support/sweep.h"

TEST(softmax_and_cross_entropy_infer_the_rest) {
  check_printed(
      "softmax_fwd x=f16:2x3x4@0,2,1 mask=bool:4",
      "softmax_fwd x=f16:2x3x4@0,2,1 mask=bool:4 y=f16:2x3x4@0,2,1 reduce=2 log=no scale=1");
  check_printed("softmax_bwd y=f32:2x3 reduce=1,0 log=yes",
                "softmax_bwd y=f32:2x3 dy=f32:2x3 dx=f32:2x3 reduce=0,1 log=yes scale=1");
  check_printed(
      "cross_entropy_fwd x=bf16:2x3x5",
      "cross_entropy_fwd x=bf16:2x3x5 target=i64:2x5 loss=f32:2x5 lse=f32:2x5 ignore=-100 smoothing=0");
  check_printed(
      "cross_entropy_bwd x=f64:2x3 dx=same:x ignore=0",
      "cross_entropy_bwd x=f64:2x3 target=i64:2 lse=f64:2 dloss=f64:2 dx=same:x ignore=0 smoothing=0");
}

TEST(norms_infer_the_rest) {
  check_printed(
      "layernorm_fwd x=f16:2x3 residual=f16 scale=f32 bias=f32",
      "layernorm_fwd x=f16:2x3 residual=f16:2x3 scale=f32:3 bias=f32:3 y=f16:2x3 mean=f32:2 inv_std=f32:2 sum=f16:2x3 reduce=1 eps=1e-05");
  check_printed(
      "rmsnorm_bwd x=f64:2x3 scale=f32:1x3 dsum=f64 inv_std=f64:2x1",
      "rmsnorm_bwd x=f64:2x3 dy=f64:2x3 scale=f32:1x3 inv_std=f64:2x1 dsum=f64:2x3 dx=f64:2x3 dscale=f32:3 reduce=1 eps=1e-05");
  check_printed(
      "groupnorm_fwd x=f32:2x6x4 groups=3 fn=relu",
      "groupnorm_fwd fn=relu x=f32:2x6x4 y=f32:2x6x4 mean=f32:2x3 inv_std=f32:2x3 groups=3 eps=1e-05");
}

TEST(reduce_and_pools_infer_the_rest) {
  check_printed("reduce x=f16:2x3 kind=argmin reduce=0",
                "reduce x=f16:2x3 y=i64:3 kind=argmin reduce=0");
  check_printed("reduce x=u8:2x3 kind=max", "reduce x=u8:2x3 y=u8:2 kind=max reduce=1");
  check_printed("reduce x=u8:3 kind=var",
                "reduce x=u8:3 y=f64:scalar kind=var reduce=0 correction=0");
  check_printed("reduce fn=axpby a=f32:3 b=f16:2x1 beta=2",
                "reduce fn=axpby a=f32:3 b=f16:2x1 y=f32:2 kind=sum reduce=1 alpha=1 beta=2");
  check_printed(
      "pool_bwd dx=f16:2x8x5x4@0,2,3,1 kind=max window=2 ceil=yes",
      "pool_bwd dy=f16:2x8x3x2@0,2,3,1 indices=i64:2x8x3x2@0,2,3,1 dx=f16:2x8x5x4@0,2,3,1 kind=max window=2,2 stride=2,2 dilation=1,1 pad_lo=0,0 pad_hi=0,0 ceil=yes");
}

TEST(what_makes_no_sense_is_refused_with_its_cause) {
  static const char *const cases[][2] = {
      {"softmax_fwd x=f32:2x3 reduce=2", "reduce names axis 2, but x has 2 axes"},
      {"softmax_fwd x=f32:2x3 reduce=1,1", "reduce names axis 1 twice"},
      {"softmax_fwd x=i32:2x3", "x is i32, but softmax_fwd takes floats"},
      {"softmax_fwd x=f32:2x3 mask=i8", "should be a float or bool"},
      {"softmax_fwd x=f32:2x3 mask=f32:2", "mask has the shape 2, but should broadcast to 2x3"},
      {"softmax_fwd x=f32:2x3 mask=f32:3 y=same:mask", "y has the shape 3"},
      {"softmax_bwd dy=f32:2x3", "the input y is missing"},
      {"cross_entropy_fwd x=f32:2x3 target=f32", "target is f32, but should be integers"},
      {"cross_entropy_fwd x=f32:2x3 target=i64:3", "target has the shape 3, but should have 2"},
      {"cross_entropy_fwd x=f32:2x3 smoothing=1.5", "smoothing = 1.5 is outside 0 to 1"},
      {"cross_entropy_fwd x=f32:scalar", "should be rows x classes"},
      {"layernorm_fwd x=f32:2x3 scale=f32:2", "scale has the shape 2, but should have 3"},
      {"layernorm_fwd x=f32:2x3 sum=f32", "sum is given, but exists only with residual"},
      {"layernorm_fwd x=f32:2x3 eps=-1", "eps = -1 is outside"},
      {"layernorm_fwd x=f32:2x3 fn=sum_diff", "one output"},
      {"layernorm_bwd x=f32:2x3 dbias=f32", "dbias is given, but exists only with scale"},
      {"rmsnorm_fwd x=f32:2x3 bias=f32", "unknown key \"bias\""},
      {"groupnorm_fwd x=f32:2x6x4 groups=4", "groups=4 does not divide the 6 channels"},
      {"groupnorm_fwd x=f32:2x6x4", "needs groups"},
      {"groupnorm_bwd x=f32:6 groups=1", "takes N x C"},
      {"reduce x=f32:2x0 kind=max", "kind=max has no result"},
      {"reduce x=f32:0 kind=argmin", "kind=argmin has no result"},
      {"reduce x=f32:300 kind=argmax y=i8", "needs integers that count to 299"},
      {"reduce x=f32:3 kind=sum correction=1", "only for kind=var"},
      {"reduce x=f32:3 kind=median", "expected one of: sum"},
      {"reduce fn=add a=f32:2x3 b=f32:4", "b has the shape 4, but should broadcast to 2x3"},
      {"reduce fn=add a=f32:2x3", "the input b is missing"},
      {"reduce x=f32:1x3 y=same:x reduce=0", "y overlaps x"},
      {"pool_fwd x=f32:1x1x4 kind=max window=7 pad=1",
       "the window spans 7, which is more than the 6 of the padded input"},
      {"pool_fwd x=f32:1x1x4 kind=max window=2 pad=2", "a window has only padding in it"},
      {"pool_fwd x=f32:1x1x2 kind=max window=2 stride=1 dilation=3 pad=3", "only padding"},
      {"pool_fwd x=f32:1x1x4 kind=max", "needs its window"},
      {"pool_fwd x=f32:1x1x4 kind=max window=2,2",
       "window has 2 numbers, but x has 1 spatial axes"},
      {"pool_fwd x=f32:1x1x4 kind=max window=2 stride=0", "stride is 0"},
      {"pool_fwd x=f32:4x4 kind=max window=2", "takes N x C and 1 to 3 more axes"},
      {"pool_fwd x=i8:1x1x4 kind=avg window=2", "an average pool takes floats"},
      {"pool_fwd x=f32:1x1x4 kind=avg window=2 indices=i64", "only kind=max has them"},
      {"pool_fwd x=f32:1x1x400 kind=max window=2 indices=i8", "count to 399"},
      {"pool_bwd dy=f32:1x1x2 kind=avg window=2", "dx needs its shape"},
      {"pool_bwd dy=f32:1x1x3 dx=f32:1x1x4 kind=avg window=2",
       "dy has the shape 1x1x3, but the windows give 1x1x2"}};
  for (int i = 0; i < COUNT(cases); i++) {
    kiln_problem *problem = NULL;
    CHECK_THAT(kiln_problem_parse(cases[i][0], &problem) == KILN_INVALID, "%s", cases[i][0]);
    CHECK_MENTIONS(kiln_last_error(), cases[i][1]);
  }
}

static void check_typed(kiln_status status, kiln_problem *const *typed, const char *line) {
  CHECK_OK(status);
  kiln_problem *parsed = problem_of("%s", line);
  CHECK_TEXT((*typed)->info.line, parsed->info.line);
  kiln_problem_destroy(parsed);
  kiln_problem_destroy(*typed);
}

TEST(typed_constructors_give_what_lines_do) {
  const kiln_tensor_desc x = {KILN_F16, 3, .shape = (int64_t[]){2, 4, 6}}, f32 = {.type = KILN_F32};
  const int32_t axes[] = {0, 2}, three = 3;
  const double scalars[] = {0.5, 2};
  kiln_problem *p = NULL;
  check_typed(
      kiln_problem_softmax_fwd(&(kiln_softmax){.x = x, .reduce = axes, .reduce_count = 2}, &p), &p,
      "softmax_fwd x=f16:2x4x6 reduce=0,2");
  check_typed(
      kiln_problem_softmax_bwd(&(kiln_softmax){.y = x, .log = true, .scalars = scalars}, &p), &p,
      "softmax_bwd y=f16:2x4x6 log=yes scale=0.5");
  check_typed(kiln_problem_cross_entropy_fwd(&(kiln_cross_entropy){.x = x}, &p), &p,
              "cross_entropy_fwd x=f16:2x4x6");
  check_typed(kiln_problem_cross_entropy_bwd(
                  &(kiln_cross_entropy){.x = x, .ignore = &(int64_t){0}, .scalars = scalars}, &p),
              &p, "cross_entropy_bwd x=f16:2x4x6 ignore=0 smoothing=0.5");
  check_typed(kiln_problem_layernorm_fwd(
                  &(kiln_norm){.x = x, .bias = f32, .fn = "scale", .scalars = scalars}, &p),
              &p, "layernorm_fwd x=f16:2x4x6 bias=f32 eps=0.5 fn=scale fn.alpha=2");
  check_typed(kiln_problem_layernorm_bwd(&(kiln_norm){.x = x, .scale = f32}, &p), &p,
              "layernorm_bwd x=f16:2x4x6 scale=f32");
  check_typed(kiln_problem_rmsnorm_fwd(&(kiln_norm){.x = x, .residual = x}, &p), &p,
              "rmsnorm_fwd x=f16:2x4x6 residual=f16");
  check_typed(kiln_problem_rmsnorm_bwd(&(kiln_norm){.x = x, .dsum = f32}, &p), &p,
              "rmsnorm_bwd x=f16:2x4x6 dsum=f32");
  check_typed(kiln_problem_groupnorm_fwd(&(kiln_norm){.x = x, .groups = 2}, &p), &p,
              "groupnorm_fwd x=f16:2x4x6 groups=2");
  check_typed(kiln_problem_groupnorm_bwd(&(kiln_norm){.x = x, .groups = 4}, &p), &p,
              "groupnorm_bwd x=f16:2x4x6 groups=4");
  check_typed(
      kiln_problem_reduce(&(kiln_reduce){KILN_REDUCE_VAR, "scale", {x}, .scalars = scalars}, &p),
      &p, "reduce fn=scale x=f16:2x4x6 kind=var correction=0.5 alpha=2");
  check_typed(kiln_problem_pool_fwd(&(kiln_pool){KILN_POOL_AVG, x, .window = &three}, &p), &p,
              "pool_fwd x=f16:2x4x6 kind=avg window=3");
  check_typed(kiln_problem_pool_bwd(&(kiln_pool){.dx = x, .window = &three}, &p), &p,
              "pool_bwd dx=f16:2x4x6 kind=max window=3");

  CHECK_FAILS(kiln_problem_rmsnorm_fwd(&(kiln_norm){.x = x, .bias = f32}, &p), KILN_INVALID,
              "bias is given, but rmsnorm_fwd has no such tensor");
  CHECK_FAILS(kiln_problem_softmax_fwd(&(kiln_softmax){.x = x, .reserved = {1}}, &p), KILN_INVALID,
              "reserved");
  CHECK_FAILS(kiln_problem_reduce(NULL, &p), KILN_INVALID, "desc is NULL");
}

/* ctest next: on=cpus,gpus */
TEST(outputs_may_take_their_inputs_memory) {
  const char *const lines[] = {"rmsnorm_fwd x=bf16:5x200 residual=bf16 y=same:x sum=same:residual",
                               "layernorm_fwd x=f32:5x200 residual=f32 y=same:residual sum=same:x",
                               "layernorm_bwd x=f32:5x200 scale=f32 dsum=f32 dx=same:dsum",
                               "groupnorm_bwd x=f16:2x8x50@0,2,1 scale=f16 groups=2 dx=same:x",
                               "cross_entropy_bwd x=bf16:5x201 dx=same:x",
                               "softmax_fwd x=f32:2x40003 y=same:x"};
  for (int i = 0; i < COUNT(lines); i++)
    verify_line(lines[i], NULL, NULL);
}

TEST(huge_problems_plan_on_every_target) {
  const char *const lines[] = {"softmax_fwd x=f16:6000000000x3",
                               "softmax_bwd y=f16:2x6000000000",
                               "cross_entropy_bwd x=f16:100000x128256",
                               "layernorm_bwd x=bf16:3000000x4096 scale=bf16",
                               "groupnorm_bwd x=f16:4x64x8192x8192@0,2,3,1 scale=f16 groups=32",
                               "reduce x=f16:70000000000 kind=argmax",
                               "pool_fwd x=f16:4096x64x256x256@0,2,3,1 kind=max window=2"};
  for (int i = 0; i < COUNT(lines); i++)
    check_plans_everywhere(lines[i]);
}
