/* Chains: their results, their workspace, and that they leave no cliff. */
#include "kiln/op.h"
#include "runtime/tuned.h"
#include "support/sweep.h"

enum { MOST_CANDIDATES = 1024 };

/* Each takes the type of the first operand, of the second, and of the result. */
static const struct shapes {
  const char *op, *function_key, *small, *large;
} shapes[] = {
    {"gemm", "epilogue", "a=%s:40x64 b=%s:64x48@1,0 d=%s",
     "a=%s:2048x2048 b=%s:2048x2048@1,0 d=%s"},
    /* Groups of terms, since no pass may follow groups of rows. */
    {"grouped_gemm", "epilogue", "a=%s:24x40@1,0 b=%s:40x32 d=%s offsets=i32:3",
     "a=%s:512x4096@1,0 b=%s:4096x512 d=%s offsets=i32:4"},
    {"conv_fwd", "epilogue", "x=%s:2x16x6x5@0,2,3,1 w=%s:16x16x3x3@0,2,3,1 y=%s bias=f16 pad=1",
     "x=%s:32x128x28x28@0,2,3,1 w=%s:128x128x3x3@0,2,3,1 y=%s bias=f16 pad=1"},
    {"conv_bwd_data", NULL,
     "dy=%s:2x16x6x5@0,2,3,1 w=%s:16x16x3x3@0,2,3,1 dx=%s:2x16x6x5@0,2,3,1 pad=1",
     "dy=%s:32x128x28x28@0,2,3,1 w=%s:128x128x3x3@0,2,3,1 dx=%s:32x128x28x28@0,2,3,1 pad=1"},
    {"conv_bwd_weight", NULL,
     "x=%s:2x16x6x5@0,2,3,1 dy=%s:2x16x6x5@0,2,3,1 dw=%s:16x16x3x3@0,2,3,1 pad=1",
     "x=%s:32x128x28x28@0,2,3,1 dy=%s:32x128x28x28@0,2,3,1 dw=%s:128x128x3x3@0,2,3,1 pad=1"},
    {"attention_fwd", NULL, "q=%s:1x2x9x32 k=%s:1x1x20x32 v=same:k o=%s",
     "q=%s:2x8x1024x64 k=%s:2x8x1024x64 v=same:k o=%s"},
    {"attention_bwd", NULL, "q=%s:1x2x9x32 k=%s:1x1x20x32 v=same:k dq=%s",
     "q=%s:2x8x1024x64 k=%s:2x8x1024x64 v=same:k dq=%s"},
    {"batchnorm_fwd", "fn", "x=%s:4x16x6x4@0,2,3,1 scale=%s y=%s running_variance=unbiased",
     "x=%s:64x128x28x28@0,2,3,1 scale=%s y=%s"},
    {"batchnorm_infer", "fn", "x=%s:4x16x6x4 scale=%s y=%s", "x=%s:64x128x28x28 scale=%s y=%s"},
    {"batchnorm_bwd", "fn", "x=%s:4x16x6x4@0,2,3,1 dy=%s dx=%s",
     "x=%s:64x128x28x28@0,2,3,1 dy=%s dx=%s"},
    {"softmax_fwd", NULL, "x=%s:4x48 mask=%s:48 y=%s", "x=%s:4096x1024 mask=%s y=%s"},
    {"softmax_bwd", NULL, "y=%s:4x48 dy=%s dx=%s", "y=%s:4096x1024 dy=%s dx=%s"},
    {"cross_entropy_fwd", NULL, "x=%s:4x48 lse=%s loss=%s", "x=%s:4096x1024 lse=%s loss=%s"},
    {"cross_entropy_bwd", NULL, "x=%s:4x48 dloss=%s dx=%s", "x=%s:4096x1024 dloss=%s dx=%s"},
    {"layernorm_fwd", "fn", "x=%s:4x48 scale=%s y=%s", "x=%s:4096x1024 scale=%s y=%s"},
    {"layernorm_bwd", NULL, "x=%s:4x48 dy=%s dx=%s scale=f16",
     "x=%s:4096x1024 dy=%s dx=%s scale=f16"},
    {"rmsnorm_fwd", "fn", "x=%s:4x48 residual=%s y=%s", "x=%s:4096x1024 scale=%s y=%s"},
    {"rmsnorm_bwd", NULL, "x=%s:4x48 dsum=%s dx=%s", "x=%s:4096x1024 dy=%s dx=%s"},
    {"groupnorm_fwd", "fn", "x=%s:2x16x8 scale=%s y=%s groups=4",
     "x=%s:8x128x1024 scale=%s y=%s groups=32"},
    {"groupnorm_bwd", NULL, "x=%s:2x16x8 dy=%s dx=%s groups=4",
     "x=%s:8x128x1024 dy=%s dx=%s groups=32"},
    /* Its function's inputs have keys of their own, so the lines below cover those. */
    {"reduce", NULL, "x=%s:4x48%.0s y=%s", "x=%s:4096x1024%.0s y=%s"},
    {"pool_fwd", NULL, "x=%s:2x8x6x6%.0s y=%s kind=avg window=2",
     "x=%s:64x64x56x56%.0s y=%s kind=avg window=2"},
    {"pool_bwd", NULL, "dy=%s%.0s dx=%s:2x8x6x6 window=2", "dy=%s%.0s dx=%s:64x64x56x56 window=2"}};

/* NULL for an op with no chains. */
static const struct shapes *shapes_of(const char *op) {
  for (int i = 0; i < COUNT(shapes); i++)
    if (strcmp(shapes[i].op, op) == 0)
      return &shapes[i];
  for (int i = 0; i < op_count(); i++) {
    kiln_problem *example = problem_of("%s", example_of(i));
    CHECK_THAT(strcmp(example->info.op, op) != 0 || !example->op->split, "add %s to `shapes`", op);
    kiln_problem_destroy(example);
  }
  return NULL;
}

/* NULL where the op cannot fuse the function. */
static kiln_problem *problem_with(const struct shapes *of, bool large, const char *function,
                                  kiln_type first, kiln_type second, kiln_type result) {
  char tensors[256], line[512];
  snprintf(tensors, sizeof tensors, large ? of->large : of->small, kiln_type_name(first),
           kiln_type_name(second), kiln_type_name(result));
  snprintf(line, sizeof line, of->function_key ? "%s %s %s=%s" : "%s %s", of->op, tensors,
           of->function_key, function);
  kiln_problem *problem = NULL;
  if (of->function_key ? kiln_problem_parse(line, &problem) != KILN_OK
                       : strcmp(function, "copy") != 0) {
    CHECK(!of->function_key || strstr(kiln_last_error(), "one output"));
    return NULL;
  }
  return problem ? problem : problem_of("%s", line);
}

/* Every function has a general elementwise instance on each target. NULL follows the last. */
static const char *next_function(const char *target, size_t *at) {
  for (; kiln_instance_at(target, *at); ++*at) {
    const kiln_instance_info *info = kiln_instance_describe(kiln_instance_at(target, *at));
    if (info->general && strcmp(info->op, "elementwise") == 0)
      return ++*at, info->function;
  }
  return NULL;
}

/* Of 16 bits or more. */
static kiln_type next_float(kiln_type type) {
  do
    type++;
  while (kiln_type_is_valid(type) && (!kiln_type_is_float(type) || kiln_type_is_narrow(type)));
  return kiln_type_is_valid(type) ? type : KILN_NO_TYPE;
}

#define FOR_FLOATS(type)                                                                           \
  for (kiln_type type = next_float(KILN_NO_TYPE); type; type = next_float(type))

/* The best candidate that is tuned, or that is a chain's main instance. Its instance may be NULL.
 */
static kiln_candidate best_of(const kiln_device *device, const kiln_problem *problem,
                              bool chained) {
  static kiln_candidate ranked[MOST_CANDIDATES];
  size_t count = 0;
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, MOST_CANDIDATES, &count));
  for (size_t i = 0; i < count; i++)
    if (chained ? ranked[i].pass_count > 1 : !ranked[i].instance->info.general)
      return ranked[i];
  return (kiln_candidate){0};
}

/* A sample lacks some tuned instances. */
static bool is_tuned_in(const kiln_device *device, const struct shapes *of, kiln_type type) {
  kiln_problem *plain = problem_with(of, true, "copy", type, type, type);
  const bool tuned = best_of(device, plain, false).instance != NULL;
  kiln_problem_destroy(plain);
  return tuned;
}

/* ctest next: needs=every_instance */
OP_TEST(a_product_is_tuned_in_each_float_type) {
  const struct shapes *of = shapes_of(op);
  for (size_t t = 0; of && kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    FOR_FLOATS(type) {
      /* docs/grouped-gemm.md gives this limit. */
      if (strcmp(op, "grouped_gemm") == 0 && kiln_type_bits(type) > 16 &&
          strcmp(kiln_target_at(t), "cpu") != 0)
        continue;
      kiln_problem *plain = problem_with(of, true, "copy", type, type, type);
      CHECK_THAT(is_tuned_in(device, of, type) || !plain->op->split(plain).is_product,
                 "%s has nothing tuned for %s", kiln_target_at(t), plain->info.line);
      kiln_problem_destroy(plain);
    }
    kiln_device_close(device);
  }
}

static void check_no_cliff(kiln_device *device, const struct shapes *of, kiln_problem *problem) {
  if (problem && is_tuned_in(device, of, problem->info.compute)) {
    kiln_plan *plan = NULL;
    CHECK_OK(kiln_plan_best(device, problem, NULL, &plan));
    const kiln_instance_info *pick = kiln_instance_describe(kiln_plan_describe(plan)->instance);
    /* Where memory bounds an op, one pass of its general instance may beat a chain. */
    if (problem->op->split(problem).is_product)
      CHECK_THAT(!pick->general, "%s picks %s for %s", pick->target, pick->name,
                 problem->info.line);
    else
      CHECK_THAT(best_of(device, problem, false).instance || problem->info.compute == KILN_F64,
                 "%s has nothing tuned for %s", pick->target, problem->info.line);
    kiln_plan_destroy(plan);
  }
  kiln_problem_destroy(problem);
}

OP_TEST(no_function_or_pair_of_types_gets_a_general_main_loop) {
  const struct shapes *of = shapes_of(op);
  for (size_t t = 0; of && kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    size_t at = 0;
    for (const char *function; (function = next_function(kiln_target_at(t), &at));) {
      FOR_FLOATS(one) FOR_FLOATS(other) {
        check_no_cliff(device, of, problem_with(of, true, function, one, one, other));
        check_no_cliff(device, of, problem_with(of, true, function, one, other, one));
      }
    }
    kiln_device_close(device);
  }
}

/* The corrections were fitted to other instruction sets, and are furthest off on this one. */
/* ctest next: needs=cpu,every_instance,every_function */
TEST(a_general_main_loop_is_compared_with_a_chain_like_with_like) {
  kiln_device *device = NULL;
  CHECK_OK(kiln_device_open("cpu/generic", &device));
  kiln_problem *problem = problem_of("gemm a=f16:2048x2048 b=f16:2048x2048@1,0 d=f64 epilogue=add");
  kiln_candidate ranked[64];
  size_t count = 0;
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
  CHECK(count > 1 && count <= COUNT(ranked));
  CHECK_EQUAL(ranked[0].pass_count, 2);
  for (size_t i = 0; i < count; i++) {
    kiln_forecast forecast;
    CHECK_OK(kiln_instance_forecast(device, problem, ranked[i].instance, &forecast));
    CHECK(forecast.estimate_us == ranked[i].estimate_us);
    kiln_plan *plan = NULL;
    CHECK_OK(kiln_plan_named(device, problem, NULL, ranked[i].instance->info.name, &plan));
    if (ranked[i].pass_count == 1)
      CHECK(kiln_plan_describe(plan)->passes[0]->estimate_us == forecast.estimate_us);
    kiln_plan_destroy(plan);
  }
  kiln_problem_destroy(problem);
  kiln_device_close(device);
}

/* ctest next: needs=every_instance,every_function */
TEST(quantised_layers_get_no_general_main_loop) {
  const char *const lines[] = {"a=i8:1024x1024 b=i8:1024x1024@1,0 c=i32:1024 epilogue=relu",
                               "a=i8:1024x1024 b=i8:1024x1024@1,0 c=i32:1024 d=i8 epilogue=relu",
                               "a=i8:1024x1024 b=i8:1024x1024@1,0 c=f32:1024 d=f16 epilogue=gelu",
                               "a=bf16:1x4096 b=i8:4096x4096@1,0", "a=f32:4x4096 b=i8:4096x4096"};
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    for (int i = 0; i < COUNT(lines); i++) {
      kiln_problem *problem = problem_of("gemm %s", lines[i]);
      kiln_choice choice;
      CHECK_OK(kiln_choose(device, problem, NULL, &choice));
      CHECK_THAT(!choice.instance->info.general, "%s for %s", kiln_target_at(t), lines[i]);
      kiln_problem_destroy(problem);
    }
    kiln_device_close(device);
  }
}

/* ctest next: needs=every_instance,every_function */
TEST(any_function_before_a_reduction_gets_a_tuned_main_pass) {
  kiln_problem *problem = problem_of("reduce fn=axpby a=bf16:4096x1024 b=bf16:1024 kind=norm2");
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    CHECK_THAT(best_of(device, problem, true).instance, "%s", kiln_target_at(t));
    kiln_device_close(device);
  }
  kiln_problem_destroy(problem);
}

/* The few tiles that fuse a function are large, and a chain has all the plain ones. */
/* ctest next: needs=every_instance,every_function */
TEST(a_few_rows_with_a_function_cost_little_more_than_without) {
  kiln_problem *plain = problem_of("gemm a=f16:8x4096 b=f16:4096x11008@1,0");
  kiln_problem *fused = problem_of("%s epilogue=silu", plain->info.line);
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    const double ratio =
        best_of(device, fused, false).estimate_us / best_of(device, plain, false).estimate_us;
    CHECK_THAT(ratio < 1.6, "%s expects %g times as long", kiln_target_at(t), ratio);
    kiln_device_close(device);
  }
  kiln_problem_destroy(plain);
  kiln_problem_destroy(fused);
}

static kiln_plan *plan_of(kiln_problem *problem, const kiln_options *options, kiln_candidate of) {
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_plan_named(test_device(), problem, options, of.instance->info.name, &plan));
  return plan;
}

/* Verifies the best chain, if there is one. It destroys the problem, which may be NULL. */
static bool verify_chain(kiln_problem *problem) {
  const kiln_candidate best = problem ? best_of(test_device(), problem, true) : (kiln_candidate){0};
  if (best.instance) {
    kiln_plan *plan = plan_of(problem, NULL, best);
    const kiln_plan_info *info = kiln_plan_describe(plan);
    CHECK_EQUAL(info->pass_count, best.pass_count);
    double sum_us = 0;
    for (int p = 0; p < info->pass_count; p++) {
      sum_us += info->passes[p]->estimate_us;
      CHECK_EQUAL(info->passes[p]->main, info->passes[p]->instance == info->instance);
    }
    CHECK(sum_us > 0.999 * best.estimate_us && sum_us < 1.001 * best.estimate_us);
    trial on;
    CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
    CHECK_THAT(trial_run(&on, plan) == SUCCEEDED && verify(&on) == SUCCEEDED, "%s on %s: %s",
               best.instance->info.name, problem->info.line, last_failure());
    trial_destroy(&on);
    kiln_plan_destroy(plan);
  }
  kiln_problem_destroy(problem);
  return best.instance != NULL;
}

/* ctest next: on=cpus,gpus */
TEST(chains_of_every_op_are_right) {
  const char *const functions[] = {"copy", "scale", "add", "relu_grad"};
  int chains = 0;
  for (const struct shapes *of = shapes; of < shapes + COUNT(shapes); of++)
    for (int f = 0; f < COUNT(functions); f++)
      FOR_FLOATS(one) FOR_FLOATS(other) {
        chains += verify_chain(problem_with(of, false, functions[f], one, one, other));
        if (f == 0)
          chains += verify_chain(problem_with(of, false, functions[f], one, other, one));
      }
  CHECK(chains >= 10);
}

/* ctest next: on=cpus,gpus */
TEST(chains_keep_views_and_tensors_in_place) {
  const char *const lines[] = {
      "gemm a=f32:40x64 b=f32:64x48 epilogue=relu_grad epilogue.y=f32:40x48 d=same:epilogue.y",
      "gemm a=f32:40x64 b=f32:64x48 c=f32:40x48 d=same:c beta=0.5 epilogue=scale epilogue.alpha=3",
      "gemm a=f16:40x64 b=f16:64x48 c=f16:48 d=f16:40x48:100,2+1 alpha=-2 epilogue=scale",
      "gemm a=f16:3x40x64:0,130,2+3 b=bf16:3x64x48:0,1,64 d=f32:3x40x48@0,2,1 epilogue=scale",
      "gemm a=f16:64x64 b=same:a d=bf16 epilogue=relu_grad epilogue.y=same:a",
      "gemm a=f16:2x2x3x16x32:3072,96,32,192,1 b=f16:2x2x1x32x16:1024,32,0,1,64",
      "gemm a=f16:40x64:256,4 b=f16:64x48:144,3",
      "gemm a=f16:40x64 b=f32:64x48 d=f32 store=atomic_add",
      "gemm a=f16:40x64 b=i8:64x48@1,0 epilogue=scale epilogue.alpha=0.01",
      "gemm a=i8:40x64 b=i8:64x48@1,0 d=i8 alpha=0.001",
      "gemm a=i8:40x64 b=i8:64x48@1,0 alpha=3 epilogue=relu",
      "gemm a=i8:40x64 b=i8:64x48@1,0 d=f16 alpha=0.01 epilogue=add epilogue.b=f32:40x1",
      "gemm a=i8:40x64 b=i8:64x48@1,0 c=i32:48 alpha=2 beta=-3 epilogue=relu",
      "gemm a=i8:40x64 b=i8:64x48@1,0 c=i8:40x48 d=same:c beta=0.5 epilogue=relu_grad",
      "conv_fwd x=f16:2x16x6x5 w=f32:24x16x1x1 epilogue=scale epilogue.alpha=0.5",
      "conv_fwd x=f16:2x16x6x5@0,2,3,1 w=f16:16x1x3x3 groups=16 bias=f32 epilogue=add",
      "batchnorm_fwd x=f32:4x16x6x4 y=same:x fn=scale fn.alpha=2 running_variance=biased",
      "batchnorm_fwd x=f32:4x16x6x4 fn=add fn.b=same:x y=same:x",
      "batchnorm_fwd x=f16:4x16x6x4 step=apply fn=add fn.b=f16:16x1x1",
      "batchnorm_bwd x=f32:4x16x6x4 dy=f32:4x16x6x4:0,1,0,0 fn=add",
      "batchnorm_bwd x=f32:4x16x6x4 dx=same:dy fn=add",
      "batchnorm_bwd x=f32:4x16x6x4 step=sums fn=relu",
      "layernorm_fwd x=f32:4x48 residual=f32 sum=same:x fn=add fn.b=same:x",
      "softmax_fwd x=f16:4x48 mask=bool:48 y=f32",
      "reduce fn=axpby a=f16:4x48 b=f32:48 alpha=2 beta=-3 kind=var correction=1",
      "reduce fn=relu_grad dy=f32:4x48 fn.y=f32:4x48 kind=sum"};
  int chains = 0;
  for (int i = 0; i < COUNT(lines); i++)
    chains += verify_chain(problem_of("%s", lines[i]));
  CHECK(chains >= 3);
}

#define SCALED "gemm a=f16:512x512 b=f16:512x512 epilogue=scale"

/* 2049 is no f16: rounded before the function too, the result would be 6144. */
/* ctest next: needs=cpu */
TEST(a_chain_rounds_once_and_takes_each_runs_scalars) {
  kiln_problem *problem = problem_of("gemm a=f16:1x2 b=f16:2x1 epilogue=scale");
  const kiln_candidate chain = best_of(test_device(), problem, true);
  CHECK(chain.instance);
  kiln_plan *plan = plan_of(problem, NULL, chain);
  static _Alignas(KILN_ALIGNMENT) uint16_t a[2], b[2], d[1];
  kiln_write_value(KILN_F16, a, 0, 1024), kiln_write_value(KILN_F16, a, 1, 0.5);
  kiln_write_value(KILN_F16, b, 0, 1), kiln_write_value(KILN_F16, b, 1, 1);
  const kiln_args args = {.inputs = {a, b}, .outputs = {d}, .scalars = (double[]){2, 0, 3}};
  void *workspace = NULL;
  CHECK_OK(kiln_alloc(test_device(), kiln_plan_describe(plan)->workspace_bytes + 16, &workspace));
  CHECK_OK(kiln_run(plan, &args, (char *)workspace + 16, NULL));
  CHECK_EQUAL(kiln_read_value(KILN_F16, d, 0), 6148);
  CHECK_FAILS(kiln_run(plan, &args, NULL, NULL), KILN_INVALID, "bytes of workspace");
  kiln_free(test_device(), workspace);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

/* ctest next: needs=cpu */
TEST(under_a_cap_the_best_plan_that_fits_is_used) {
  kiln_problem *problem = problem_of(SCALED);
  kiln_options capped = {.limit_workspace = true, .max_workspace = SIZE_MAX};
  kiln_plan *plan = NULL;
  double last_us = 0;
  for (size_t bytes = 1; bytes > 0; capped.max_workspace = bytes - 1) {
    kiln_plan_destroy(plan);
    CHECK_OK(kiln_plan_best(test_device(), problem, &capped, &plan));
    const kiln_plan_info *info = kiln_plan_describe(plan);
    CHECK(last_us > 0 || (info->pass_count == 2 && !info->slow));
    bytes = info->workspace_bytes;
    last_us = info->choice->time_us;
    CHECK(bytes <= capped.max_workspace);
  }
  CHECK(kiln_plan_describe(plan)->pass_count == 1 && kiln_plan_describe(plan)->slow);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

/* ctest next: needs=cpu */
TEST(a_slow_plan_is_logged_and_may_be_refused) {
  enter_folder();
  kiln_problem *problem = problem_of(SCALED), *tiny = problem_of("gemm a=i32:2x2 b=i32:2x2");
  kiln_options options = {.limit_workspace = true};
  kiln_plan *plan = NULL;
  const int terminal = dup(STDERR_FILENO);
  CHECK(terminal >= 0 && freopen("log", "w", stderr) && setenv("KILN_LOG", "1", 1) == 0);
  const kiln_status status = kiln_plan_best(test_device(), problem, &options, &plan);
  CHECK(fflush(stderr) == 0 && dup2(terminal, STDERR_FILENO) >= 0 && unsetenv("KILN_LOG") == 0);
  CHECK_OK(status);
  CHECK_MENTIONS(file_text("log"), "; SLOW: a general main loop");
  kiln_plan_destroy(plan);
  options.refuse_slow = true;
  CHECK_FAILS(kiln_plan_best(test_device(), problem, &options, &plan), KILN_UNSUPPORTED,
              "only the slow gemm_cpu_general_scale supports the problem within max_workspace");
  CHECK_OK(kiln_choose(test_device(), tiny, &options, &(kiln_choice){0}));
  CHECK_OK(
      kiln_choose(test_device(), problem, &(kiln_options){.refuse_slow = true}, &(kiln_choice){0}));
  kiln_problem *no_terms = problem_of("gemm a=i32:4096x0 b=i32:0x4096 epilogue=scale");
  CHECK_OK(kiln_choose(test_device(), no_terms, &options, &(kiln_choice){0}));
  kiln_problem_destroy(problem);
  kiln_problem_destroy(tiny);
  kiln_problem_destroy(no_terms);
}

/* ctest next: needs=cpu */
TEST(looking_for_chains_keeps_the_last_error) {
  kiln_problem *problem =
      problem_of("gemm a=f32:8x8 b=f32:8x8 epilogue=relu_grad epilogue.y=f32:8x8");
  kiln_set_error("an earlier failure");
  CHECK_OK(kiln_choose(test_device(), problem, NULL, &(kiln_choice){0}));
  CHECK_TEXT(kiln_last_error(), "an earlier failure");
  kiln_problem_destroy(problem);
}

/* ctest next: needs=cpu */
TEST(a_record_and_timing_name_the_main_instance) {
  enter_folder();
  kiln_problem *problem = problem_of("gemm a=f16:48x32 b=f16:32x64 epilogue=scale");
  const kiln_instance *main = best_of(test_device(), problem, true).instance;
  CHECK(main);
  CHECK_TEXT(main->info.function, "copy");
  kiln_choice timed;
  CHECK_OK(kiln_choose(test_device(), problem, &(kiln_options){.time_top = 99}, &timed));
  CHECK_EQUAL(timed.layer, KILN_LAYER_TIMING);
  add_record("file", record_for(test_device(), problem->info.line, main->info.name, 1));
  CHECK_OK(kiln_device_use_tuning(test_device(), "file"));
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
  const kiln_plan_info *info = kiln_plan_describe(plan);
  CHECK(info->choice->layer == KILN_LAYER_TUNING && info->instance == main &&
        info->pass_count == 2);
  CHECK_MENTIONS(info->passes[0]->line, "d=f32:48x64");
  CHECK_MENTIONS(info->passes[1]->line, "elementwise fn=scale x=f32:48x64 y=f16:48x64");
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}
