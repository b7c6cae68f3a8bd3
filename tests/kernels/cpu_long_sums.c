/* Sums of millions of terms of one sign, which one f32 cannot hold, on every CPU instance. */
/* ctest: builds=release on=cpus labels=gemm,conv_bwd_weight,batchnorm */
#include <math.h>

#include "support/sweep.h"

static double one(void) {
  return 1;
}

static double a_tenth(void) {
  return 0.1F;
}

static double uniform(void) {
  return (double)draw(1, 0xffffff) * 0x1p-24;
}

/* Every input is f32, and has the same values. */
typedef struct long_sum {
  const char *line;
  double (*value)(void);
  int power;    /* a term is a value to this power */
  int output;   /* whose first element is the terms' sum */
  bool average; /* or else their mean */
  double tolerance;
} long_sum;

static void check_every_instance(long_sum sum) {
  kiln_device *device = test_device();
  kiln_problem *problem = problem_of("%s", sum.line);
  const kiln_problem_info *info = kiln_problem_describe(problem);
  const int64_t terms = info->inputs[0]->elements;
  float *values = NULL;
  CHECK_OK(kiln_alloc(device, (size_t)terms * sizeof *values, (void **)&values));
  double wanted = 0;
  for (int64_t i = 0; i < terms; i++) {
    const double value = values[i] = (float)sum.value();
    wanted += sum.power == 2 ? value * value : value;
  }
  wanted /= sum.average ? (double)terms : 1;
  kiln_args args = {0};
  for (int i = 0; i < info->input_count; i++)
    args.inputs[i] = values;
  for (int o = 0; o < info->output_count; o++)
    CHECK_OK(kiln_alloc(device, (size_t)info->outputs[o]->span * sizeof(float), &args.outputs[o]));
  float *result = args.outputs[sum.output];
  CHECK(result);

  kiln_candidate ranked[64];
  size_t count = 0;
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
  CHECK(count > 0 && count <= COUNT(ranked));
  for (size_t i = 0; i < count; i++) {
    const char *name = ranked[i].instance->info.name;
    kiln_plan *plan = NULL;
    void *workspace = NULL;
    CHECK_OK(kiln_plan_named(device, problem, NULL, name, &plan));
    const size_t bytes = kiln_plan_describe(plan)->workspace_bytes + 1;
    CHECK_OK(kiln_alloc(device, bytes, &workspace));
    CHECK_OK(kiln_fill(device, workspace, 0xff, bytes));
    *result = NAN;
    CHECK_OK(kiln_run(plan, &args, workspace, NULL));
    CHECK_THAT(fabs(*result - wanted) <= sum.tolerance * wanted, "%s on %s: %.9g, not %.9g", name,
               sum.line, *result, wanted);
    kiln_free(device, workspace);
    kiln_plan_destroy(plan);
  }
  for (int o = 0; o < info->output_count; o++)
    kiln_free(device, args.outputs[o]);
  kiln_free(device, values);
  kiln_problem_destroy(problem);
}

/* About what NumPy reaches on 10^7 uniform terms. */
static const double pairwise = 2e-5;

TEST(a_dot_product_of_ones_is_exact) {
  check_every_instance(
      (long_sum){"gemm a=f32:1x40000000 b=f32:40000000x1", one, 2, .tolerance = 0});
}

TEST(a_uniform_dot_product_is_near) {
  check_every_instance(
      (long_sum){"gemm a=f32:1x10000000 b=f32:10000000x1", uniform, 2, .tolerance = pairwise});
}

/* Equal terms all round the same way. A run of 4,096 can lose 4,096 quarters of an ulp. */
TEST(equal_terms_do_not_drift) {
  check_every_instance(
      (long_sum){"gemm a=f32:1x10000000 b=f32:10000000x1", a_tenth, 2, .tolerance = 0x1p-14});
}

/* Short rows make many partial sums. */
TEST(a_weight_gradient_is_near) {
  check_every_instance((long_sum){"conv_bwd_weight x=f32:1x1x500000x4 dy=f32:1x1x500000x4 "
                                  "dw=f32:1x1x1x1 stride=1,1 pad=0,0",
                                  a_tenth, 2, .tolerance = 0x1p-14});
  check_every_instance((long_sum){"conv_bwd_weight x=f32:250000x1x4:4,1,1 dy=f32:250000x1x4 "
                                  "dw=f32:1x1x1",
                                  uniform, 2, .tolerance = pairwise});
}

TEST(batchnorm_sums_are_near) {
  check_every_instance((long_sum){"batchnorm_fwd x=f32:10000000x1", uniform, 1, .output = 1,
                                  .average = true, .tolerance = 1e-6});
  check_every_instance(
      (long_sum){"batchnorm_bwd x=f32:10000000x1", a_tenth, 1, .output = 2, .tolerance = 1e-6});
}

/* Several runs of terms, for every accumulator of a few rows and columns. */
TEST(totals_stay_with_their_elements) {
  verify_line("gemm a=f32:7x70001 b=f32:70001x19", NULL, NULL);
  verify_line("gemm a=f32:3x70001 b=f32:70001x210@1,0 d=f32:3x210@1,0", NULL, NULL);
  verify_line("conv_bwd_weight x=f32:3x20x160x150 dy=f32:3x20x160x149 dw=f32:20x1x1x2 groups=20",
              NULL, NULL);
}

/* On a target of any size, the pick for a dot product reads both operands along K. */
TEST(a_dot_product_is_not_taken_along_n) {
  for (int units = 1; units <= 64; units *= 4) {
    kiln_device_info like = *kiln_device_describe(test_device());
    like.gb_per_s = like.gb_per_s / like.units * units, like.units = units;
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_like(&like, &device));
    for (int k = 40000000; k >= 4000; k /= 100) {
      kiln_problem *problem = problem_of("gemm a=f32:1x%d b=f32:%dx1", k, k);
      kiln_candidate best;
      size_t count = 0;
      CHECK_OK(kiln_rank(device, problem, NULL, &best, 1, &count));
      CHECK_THAT(!strstr(best.instance->info.parameters, "b_vector_dim=n"), "%s for K = %d",
                 best.instance->info.name, k);
      kiln_problem_destroy(problem);
    }
    kiln_device_close(device);
  }
}
