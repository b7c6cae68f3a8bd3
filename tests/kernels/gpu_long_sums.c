/* Sums of millions of terms of one sign, which one f32 cannot hold, on a GPU's products. */
/* ctest: builds=release on=gpu labels=gemm,conv_bwd_weight */
#include <math.h>
#include <stdlib.h>

#include "support/sweep.h"

enum { MOST_CANDIDATES = 1024 };

static double one(void) {
  return 1;
}

static double uniform(void) {
  return (double)draw(1, 0xffffff) * 0x1p-24;
}

/* The problem has one result, an f32, which is the sum of the squares of its two equal inputs. The
 * general instance gives so long a sum to one thread, so it runs only where `general` says. */
static void check_instances(const char *line, double (*value)(void), double tolerance,
                            bool general) {
  kiln_device *device = test_device();
  kiln_problem *problem = problem_of("%s", line);
  const kiln_type type = kiln_problem_describe(problem)->inputs[0]->type;
  const int64_t terms = kiln_problem_describe(problem)->inputs[0]->elements;
  const size_t bytes = (size_t)kiln_type_bytes(type, terms);
  CHECK(bytes > 0);
  void *host = malloc(bytes), *values = NULL, *result = NULL;
  CHECK(host);
  double wanted = 0;
  for (int64_t i = 0; i < terms; i++) {
    kiln_write_value(type, host, i, value());
    wanted += pow(kiln_read_value(type, host, i), 2);
  }
  CHECK_OK(kiln_alloc(device, bytes, &values));
  CHECK_OK(kiln_alloc(device, sizeof(float), &result));
  CHECK_OK(kiln_upload(device, values, host, bytes));
  free(host);

  static kiln_candidate ranked[MOST_CANDIDATES];
  size_t count = 0;
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
  CHECK(count > 0 && count <= COUNT(ranked));
  for (size_t i = 0; i < count; i++) {
    const kiln_instance_info *info = kiln_instance_describe(ranked[i].instance);
    if (info->general && !general && count > 1)
      continue;
    kiln_plan *plan = NULL;
    void *workspace = NULL;
    float got = 0;
    CHECK_OK(kiln_plan_named(device, problem, NULL, info->name, &plan));
    CHECK_OK(kiln_alloc(device, kiln_plan_describe(plan)->workspace_bytes + 1, &workspace));
    CHECK_OK(kiln_fill(device, result, 0xff, sizeof got));
    CHECK_OK(kiln_run(plan, &(kiln_args){.inputs = {values, values}, .outputs = {result}},
                      workspace, NULL));
    CHECK_OK(kiln_download(device, &got, result, sizeof got));
    CHECK_THAT(fabs(got - wanted) <= tolerance * wanted, "%s on %s: %.9g, not %.9g", info->name,
               line, got, wanted);
    kiln_free(device, workspace);
    kiln_plan_destroy(plan);
  }
  kiln_free(device, values);
  kiln_free(device, result);
  kiln_problem_destroy(problem);
}

/* About what NumPy reaches on 10^7 uniform terms. */
static const double pairwise = 2e-5;

TEST(sums_of_ones_are_exact) {
  check_instances("gemm a=f32:1x40000000 b=f32:40000000x1", one, 0, true);
  check_instances("gemm a=bf16:1x40000000 b=bf16:40000000x1 d=f32", one, 0, false);
  check_instances("conv_bwd_weight x=f32:10000000x1x4:4,1,1 dy=f32:10000000x1x4 dw=f32:1x1x1", one,
                  0, false);
}

/* Matrix cores round towards zero, so each MMA of a split may lose an ulp. */
TEST(uniform_sums_are_near) {
  check_instances("gemm a=f32:1x10000000 b=f32:10000000x1", uniform, pairwise, true);
  check_instances("gemm a=bf16:1x10000000 b=bf16:10000000x1 d=f32", uniform, 0x1p-10, false);
}
