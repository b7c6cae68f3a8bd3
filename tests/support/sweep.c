#include "support/sweep.h"

#include <math.h>

static void verify_instance(trial *on, const kiln_instance *instance) {
  kiln_plan *plan = NULL;
  CHECK_OK(
      kiln_plan_named(on->device, (kiln_problem *)on->problem, NULL, instance->info.name, &plan));
  CHECK_THAT(trial_run(on, plan) == SUCCEEDED && verify(on) == SUCCEEDED, "%s on %s: %s",
             instance->info.name, on->info->line, last_failure());
  kiln_plan_destroy(plan);
}

int verify_all(trial *on, void (*inspect)(trial *)) {
  kiln_candidate ranked[512];
  size_t count = 0;
  CHECK_OK(kiln_rank(on->device, on->problem, NULL, ranked, COUNT(ranked), &count));
  CHECK(count > 0 && count <= COUNT(ranked));
  on->keep_results = true;
  for (size_t i = 0; i < count; i++) {
    verify_instance(on, ranked[i].instance);
    if (inspect)
      inspect(on);
  }
  return (int)count;
}

void set_input(trial *on, int input, int64_t offset, double value) {
  const buffer *memory = on->inputs[input];
  kiln_write_value(memory->tensor->type, first_element(memory, memory->before), offset, value);
}

double get_output(trial *on, int output, int64_t offset) {
  const kiln_type type = on->info->outputs[output]->type;
  const int64_t bit = offset * kiln_type_bits(type);
  double bytes = 0;
  CHECK_OK(kiln_download(on->device, &bytes, (char *)on->args.outputs[output] + bit / 8,
                         (size_t)kiln_type_bytes(type, 1)));
  return kiln_read_value(type, &bytes, bit % 8 != 0);
}

static void check_plans(kiln_device *device, const char *line) {
  kiln_problem *problem = problem_of("%s", line);
  kiln_candidate ranked[512];
  size_t count = 0;
  CHECK_OK(kiln_rank(device, problem, &(kiln_options){.limit_workspace = true}, ranked, 1, &count));
  /* These norms' general instances hand partial sums from one pass to the next. */
  const bool on_gpu = !kiln_device_describe(device)->level;
  const bool needs_partials = strstr(line, "batchnorm_") ? on_gpu
                              : strstr(line, "norm_bwd")
                                  ? on_gpu || strstr(line, "scale=") || strstr(line, "group")
                                  : strstr(line, "groupnorm_") != NULL;
  const bool needs_scratch =
      strstr(line, on_gpu ? "attention_bwd" : "attention_") || strstr(line, "quantize");
  CHECK_THAT(count > 0 || needs_partials || needs_scratch, "%s: every plan needs a workspace",
             line);
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
  CHECK(count > 0);
  for (const kiln_candidate *candidate = ranked; candidate < ranked + count; candidate++) {
    kiln_plan *plan = NULL;
    CHECK(isfinite(candidate->estimate_us) && candidate->estimate_us > 0);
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

void check_plans_everywhere(const char *line) {
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    check_plans(device, line);
    kiln_device_close(device);
  }
}

int verify_line(const char *line, void (*fill)(trial *), void (*inspect)(trial *)) {
  kiln_problem *problem = problem_of("%s", line);
  trial on;
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  if (fill)
    fill(&on);
  const int instances = verify_all(&on, inspect);
  trial_destroy(&on);
  kiln_problem_destroy(problem);
  return instances;
}
