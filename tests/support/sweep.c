#include "support/sweep.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void verify_instance(trial *on, const kiln_instance *instance) {
  kiln_plan *plan = NULL;
  CHECK_OK(
      kiln_plan_named(on->device, (kiln_problem *)on->problem, NULL, instance->info.name, &plan));
  CHECK_THAT(trial_run(on, plan) == SUCCEEDED && verify(on) == SUCCEEDED, "%s on %s: %s",
             instance->info.name, on->info->line, last_failure());
  kiln_plan_destroy(plan);
}

void offer(sweep *to, const char *format, ...) {
  char line[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  kiln_problem *problem = problem_of("%s", line);
  to->offered++;
  const kiln_status status = kiln_supports(test_device(), problem, NULL, to->instance);
  CHECK_THAT(status == KILN_OK || (status == KILN_UNSUPPORTED && !to->instance->info.general),
             "%s refuses %s: %s", to->instance->info.name, line, kiln_last_error());
  if (status == KILN_OK) {
    /* One NaN would leave nothing to check in a reduction. */
    const bool reduces = strcmp(to->instance->info.op, "elementwise") != 0;
    const data_kind kinds[] = {DATA_RANDOM, DATA_INTEGERS, DATA_RANDOM,
                               reduces ? DATA_RANDOM : DATA_ANY_BITS};
    const trial_data data = {.kind = kinds[draw(0, COUNT(kinds) - 1)],
                             .seed = (uint64_t)to->offered};
    trial on;
    CHECK_SUCCEEDS(trial_create(test_device(), problem, &data, &on));
    verify_instance(&on, to->instance);
    trial_destroy(&on);
    to->ran++;
  }
  kiln_problem_destroy(problem);
}

/* A CPU instance may be built only for instruction sets above the device's. */
static bool can_run(const kiln_instance *instance) {
  const char *level = kiln_device_describe(test_device())->level;
  return !level || instance->entries[KILN_GENERIC] || strcmp(level, "x86-64-v4") == 0 ||
         (strcmp(level, "x86-64-v3") == 0 && instance->entries[KILN_X86_64_V3]);
}

void sweep_algorithm(const char *algorithm, int least, void (*visit)(sweep *)) {
  const char *target = kiln_device_describe(test_device())->target;
  int instances = 0, runs = 0;
  for (size_t i = 0; kiln_instance_at(target, i); i++) {
    sweep one = {.instance = kiln_instance_at(target, i)};
    char path[128];
    snprintf(path, sizeof path, "%s/%s", one.instance->info.op, one.instance->info.algorithm);
    if (strcmp(path, algorithm) != 0 || !can_run(one.instance))
      continue;
    visit(&one);
    CHECK_THAT(one.ran >= least, "%s ran only %d of %d problems", one.instance->info.name, one.ran,
               one.offered);
    instances++;
    runs += one.ran;
  }
  CHECK_THAT(instances > 0, "%s has no instance of %s", target, algorithm);
  printf("%s on %s: %d instances, %d verified runs\n", algorithm, target, instances, runs);
}

word parameter(const kiln_instance *instance, const char *key, int index) {
  char *all = format_text(" %s", instance->info.parameters), *wanted = format_text(" %s=", key);
  const char *at = strstr(all, wanted);
  word found = {""};
  if (at) {
    at += strlen(wanted);
    const char *ends = *at >= '0' && *at <= '9' ? " ,x" : " ,";
    for (; index > 0 && at[strcspn(at, ends)] > ' '; index--)
      at += strcspn(at, ends) + 1;
    snprintf(found.text, sizeof found.text, "%.*s", (int)strcspn(at, ends), at);
  }
  free(all);
  free(wanted);
  return found;
}

int64_t number(const kiln_instance *instance, const char *key, int index, int64_t otherwise) {
  const word found = parameter(instance, key, index);
  return *found.text ? strtoll(found.text, NULL, 10) : otherwise;
}

word joined(const int64_t *values, int count, char separator) {
  word all = {""};
  for (int i = 0, used = 0; i < count; i++)
    used += snprintf(all.text + used, sizeof all.text - (size_t)used, "%.*s%" PRId64, i > 0,
                     &separator, values[i]);
  return all;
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
  write_value(memory->tensor->type, first_element(memory, memory->before), offset, value);
}

double get_output(trial *on, int output, int64_t offset) {
  const kiln_type type = on->info->outputs[output]->type;
  const int size = kiln_type_size(type);
  double bytes = 0;
  CHECK_OK(kiln_download(on->device, &bytes, (char *)on->args.outputs[output] + offset * size,
                         (size_t)size));
  return read_value(type, &bytes, 0);
}

static void check_plans(kiln_device *device, const char *line) {
  kiln_problem *problem = problem_of("%s", line);
  kiln_candidate ranked[512];
  size_t count = 0;
  CHECK_OK(kiln_rank(device, problem, &(kiln_options){.limit_workspace = true}, ranked, 1, &count));
  CHECK(count > 0);
  CHECK_OK(kiln_rank(device, problem, NULL, ranked, COUNT(ranked), &count));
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
