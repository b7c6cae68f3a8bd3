/* Choosing among instances, for every built target. None of this needs the device. */
#include "kiln/check/strings.h"
#include "support/sweep.h"

static void each_target(void (*check)(kiln_device *)) {
  CHECK(kiln_target_at(0));
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    check(device);
    kiln_device_close(device);
  }
}

static void check_ranking(kiln_device *device) {
  kiln_problem *problem = problem_of("elementwise fn=scale x=f16:8x64x56x56 perm=0,2,3,1");
  kiln_candidate ranked[256], best;
  size_t count = 0, supported = 0;
  CHECK_OK(kiln_rank(device, problem, NULL, &best, 1, &count));
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
  CHECK(best.instance == ranked[0].instance);
  for (size_t i = 1; i < count; i++)
    CHECK(ranked[i - 1].estimate_us > 0 && ranked[i - 1].estimate_us <= ranked[i].estimate_us);
  const char *target = kiln_device_describe(device)->target;
  for (size_t i = 0; kiln_instance_at(target, i); i++) {
    const kiln_instance *instance = kiln_instance_at(target, i), *found = NULL;
    CHECK_OK(kiln_instance_find(device, instance->info.name, &found));
    CHECK(found == instance);
    if (kiln_supports(device, problem, NULL, instance) == KILN_OK)
      supported++;
    else
      CHECK(strlen(kiln_last_error()) > 10);
  }
  CHECK_EQUAL(supported, count);
  kiln_problem_destroy(problem);
}

TEST(ranking_agrees_with_support) {
  each_target(check_ranking);
}

static void check_geometry(kiln_device *device) {
  const char *const lines[] = {"elementwise fn=copy x=i8:4294968320",
                               "elementwise fn=copy x=i8:4294968320+1",
                               "elementwise fn=copy x=f16:3000000x3000001 perm=1,0",
                               "elementwise fn=copy x=f32:2000000000x2x2 perm=0,2,1"};
  for (int i = 0; i < COUNT(lines); i++) {
    kiln_problem *problem = problem_of("%s", lines[i]);
    kiln_candidate ranked[256];
    size_t count = 0;
    CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
    CHECK(count > 0);
    for (const kiln_candidate *candidate = ranked; candidate < ranked + count; candidate++) {
      CHECK(kiln_parameter_number(&candidate->instance->info, "index", 0, 64) == 64);
      kiln_plan *plan = NULL;
      CHECK_OK(kiln_plan_named(device, problem, NULL, candidate->instance->info.name, &plan));
      const kiln_plan_info *info = kiln_plan_describe(plan);
      CHECK(info->launch_count > 0);
      for (int l = 0; l < info->launch_count; l++)
        CHECK(info->launches[l]->blocks > 0 &&
              (uint64_t)info->launches[l]->blocks * info->launches[l]->threads_per_block <=
                  UINT32_MAX);
      kiln_plan_destroy(plan);
    }
    kiln_problem_destroy(problem);
  }
}

TEST(huge_problems_keep_to_hips_grid) {
  each_target(check_geometry);
}

TEST(missing_things_are_named) {
  kiln_device *device = NULL;
  CHECK_FAILS(kiln_device_open_target("gfx9999", &device), KILN_NO_DEVICE, "-DKILN_TARGETS");
  CHECK_FAILS(kiln_device_open("tpu", &device), KILN_INVALID, "unknown device \"tpu\"");
  CHECK_FAILS(kiln_device_open("hip:999", &device), KILN_NO_DEVICE, "hip");
  kiln_problem *problem = problem_of("elementwise fn=relu x=f32:4");
  kiln_plan *plan = NULL;
  CHECK_FAILS(kiln_plan_named(test_device(), problem, NULL, "nobody", &plan), KILN_INVALID,
              "no instance named \"nobody\"");
  CHECK_FAILS(kiln_plan_named(test_device(), problem, NULL, "elementwise_cpu_general_add", &plan),
              KILN_UNSUPPORTED, "its function is add, not relu");
  kiln_problem_destroy(problem);
}
