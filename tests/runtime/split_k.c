/* GPU planners bound the terms that one accumulator takes. */
/* ctest: labels=gemm,conv_bwd_weight */
#include "support/test.h"

enum { MOST_CANDIDATES = 1024 };

/* How many tuned instances take a line on a target. Each must put its partial sums in a workspace
 * of at least so many bytes. */
static int count_tuned(kiln_device *device, const char *line, size_t least_workspace) {
  kiln_problem *problem = problem_of("%s", line);
  static kiln_candidate ranked[MOST_CANDIDATES];
  size_t count = 0;
  int tuned = 0;
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
  for (size_t i = 0; i < count && i < COUNT(ranked); i++) {
    const kiln_instance_info *info = kiln_instance_describe(ranked[i].instance);
    if (info->general || strcmp(info->algorithm, "skinny") == 0)
      continue;
    kiln_plan *plan = NULL;
    CHECK_OK(kiln_plan_named(device, problem, NULL, info->name, &plan));
    CHECK_THAT(kiln_plan_describe(plan)->workspace_bytes >= least_workspace, "%s on %s", info->name,
               line);
    kiln_plan_destroy(plan);
    tuned++;
  }
  kiln_problem_destroy(problem);
  return tuned;
}

/* These have tiles enough to fill any GPU, so only the length of K can make a planner split it. */
TEST(planners_split_a_long_k) {
  const size_t d_bytes = (size_t)8192 * 8192 * 4;
  int tuned = 0;
  for (size_t t = 0; kiln_target_at(t); t++) {
    if (strcmp(kiln_target_at(t), "cpu") == 0)
      continue;
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    tuned += count_tuned(device, "gemm a=f32:8192x196612 b=f32:196612x8192", 4 * d_bytes);
    tuned += count_tuned(device, "gemm a=bf16:8192x262152 b=bf16:262152x8192", 2 * d_bytes);
    tuned += count_tuned(device, "gemm a=i8:8192x140000 b=i8:140000x8192@1,0", 2 * d_bytes);
    tuned += count_tuned(
        device,
        "conv_bwd_weight x=f32:64x8192x32x33@0,2,3,1 dy=f32:64x8192x32x33@0,2,3,1 dw=f32:8192x8192x1x1",
        2 * d_bytes);
    kiln_device_close(device);
  }
  if (tuned == 0)
    skip("no tuned GPU instance that splits K is built");
}
