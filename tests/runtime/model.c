/* The cost model, for every built target. None of this needs the device. */
#include <math.h>

#include "support/sweep.h"

static const char *const lines[] = {
    "elementwise fn=copy x=f16:8x64x56x56 perm=0,2,3,1",
    "elementwise fn=copy x=f32:0",
    "batchnorm_fwd x=f16:32x64x28x28@0,2,3,1",
    "batchnorm_bwd x=f32:8x64x7x7",
    "batchnorm_infer x=f16:0x64x7x7",
    "gemm a=f16:1000x520 b=f16:520x264",
    "gemm a=f32:3x4096 b=f32:4096x512",
    "gemm a=f32:2x0 b=f32:0x2",
    "conv_fwd x=f16:8x64x28x28 w=f16:64x64x3x3 pad=1",
    "conv_bwd_data dy=f32:8x32x14x14@0,2,3,1 w=f32:32x1x3x3 dx=f32:8x32x28x28@0,2,3,1 stride=2 pad=1 groups=32",
    "conv_bwd_weight x=f16:8x3x64x64 dy=f16:8x64x32x32 dw=f16:64x3x7x7 stride=2 pad=3"};

static void check_forecasts(const kiln_device *device, const kiln_problem *problem) {
  kiln_candidate ranked[512];
  size_t count = 0;
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
  CHECK(count > 0 && count <= COUNT(ranked));
  for (const kiln_candidate *each = ranked; each < ranked + count; each++) {
    const char *name = each->instance->info.name;
    kiln_forecast forecast;
    CHECK_OK(kiln_instance_forecast(device, problem, each->instance, &forecast));
    CHECK_THAT(forecast.estimate_us == each->estimate_us && isfinite(each->estimate_us), "%s",
               name);
    /* A stale correction is left out, and too many traits lose the last. */
    CHECK_THAT(forecast.corrected == (each->instance->correction != NULL), "%s", name);
    CHECK_TEXT(forecast.trait_names[forecast.trait_count - 1], "planner_us");
    for (int i = 0; forecast.corrected && i < forecast.trait_count; i++)
      CHECK_TEXT(forecast.trait_names[i], each->instance->correction->trait_names[i]);
  }
}

TEST(each_correction_fits_its_planner) {
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    for (int i = 0; i < COUNT(lines); i++) {
      kiln_problem *problem = problem_of("%s", lines[i]);
      check_forecasts(device, problem);
      kiln_problem_destroy(problem);
    }
    kiln_device_close(device);
  }
}

static double best_estimate(const kiln_device_info *like, const char *line) {
  kiln_device *device = NULL;
  kiln_problem *problem = problem_of("%s", line);
  kiln_candidate best;
  CHECK_OK(kiln_device_open_like(like, &device));
  CHECK_OK(kiln_rank(device, problem, NULL, &best, 1, &(size_t){0}));
  CHECK_FAILS(kiln_alloc(device, 16, &(void *){0}), KILN_NO_DEVICE, "no device to run on");
  kiln_problem_destroy(problem);
  kiln_device_close(device);
  return best.estimate_us;
}

TEST(a_described_device_ranks_by_its_figures) {
  const char *stream = "elementwise fn=copy x=f32:100000000";
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *typical = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &typical));
    /* So slow that memory bounds even a general instance, which may be all that a sample has. */
    kiln_device_info slow = *kiln_device_describe(typical), slower = slow;
    slow.gb_per_s /= 16;
    slower.gb_per_s /= 64;
    CHECK(best_estimate(&slower, stream) > 2 * best_estimate(&slow, stream));
    slower.units = 0;
    CHECK_FAILS(kiln_device_open_like(&slower, &(kiln_device *){0}), KILN_INVALID, "0 units");
    kiln_device_close(typical);
  }
}
