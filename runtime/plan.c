#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "problem/problem.h"
#include "select.h"

/* HIP counts a grid in threads, in 32 bits. NVIDIA allows more, but gains nothing by it. Half of
 * that leaves kernels room to step past the end. */
static int64_t most_blocks(const kiln_device *device, const kiln_instance *instance) {
  return instance->threads ? INT32_MAX / instance->threads : device->machine.units;
}

static kiln_status prepare_launches(kiln_plan *plan) {
  const kiln_instance *instance = plan->info.instance;
  kiln_device *device = plan->device;
  for (int i = 0; i < plan->schedule.launch_count; i++) {
    const kiln_launch *wanted = &plan->schedule.launches[i];
    if (wanted->blocks == 0)
      continue;
    kiln_ready_launch *launch = &plan->launches[plan->info.launch_count];
    const int cluster = launch->cluster = wanted->cluster > 1 ? wanted->cluster : 1;
    const int64_t most = most_blocks(device, instance) / cluster * cluster;
    launch->info =
        (kiln_launch_info){.kernel = instance->algorithm->kernels[wanted->kernel],
                           .blocks = (uint32_t)kiln_min(wanted->blocks, most),
                           .threads_per_block = instance->threads ? (uint32_t)instance->threads : 1,
                           .shared_bytes = (uint32_t)wanted->shared_bytes};
    /* The first launch follows the caller's work, which it must not overtake. */
    launch->overlaps = wanted->awaits_all || (wanted->overlaps && plan->info.launch_count > 0);
    plan->launch_list[plan->info.launch_count++] = &launch->info;
    if (device->backend)
      KILN_TRY(device->backend->load(device, instance, wanted->kernel, launch));
  }
  return KILN_OK;
}

/* The log is itself a workload file. */
static void log_plan(const kiln_plan *plan) {
  const char *level = getenv("KILN_LOG");
  if (level && *level && strcmp(level, "0") != 0)
    fprintf(stderr, "%s  # kiln: %s on %s\n", plan->problem->info.line,
            plan->info.instance->info.name, plan->device->name);
}

static kiln_status make_plan(kiln_device *device, kiln_problem *problem,
                             const kiln_options *options, const kiln_instance *instance,
                             kiln_plan **result) {
  kiln_plan *plan = aligned_alloc(_Alignof(kiln_plan), sizeof *plan);
  if (!plan)
    return KILN_NO_MEMORY();
  memset(plan, 0, sizeof *plan);
  plan->device = kiln_device_retain(device);
  plan->problem = kiln_problem_retain(problem);
  if (options)
    plan->options = *options;
  plan->request = kiln_request_for(device, problem, &plan->options, instance);

  const kiln_planner *planner = instance->algorithm->planner;
  plan->info.instance = instance;
  plan->info.launches = plan->launch_list;
  plan->info.workspace_bytes = planner->workspace ? planner->workspace(&plan->request) : 0;
  planner->schedule(&plan->request, &plan->schedule);
  const kiln_status status = prepare_launches(plan);
  if (status != KILN_OK) {
    kiln_plan_destroy(plan);
    return status;
  }
  log_plan(plan);
  *result = plan;
  return KILN_OK;
}

kiln_status kiln_plan_best(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                           kiln_plan **plan) {
  KILN_NOT_NULL(plan);
  *plan = NULL;
  kiln_candidate best;
  size_t count = 0;
  KILN_TRY(kiln_rank(device, problem, options, &best, 1, &count));
  if (count == 0)
    return KILN_FAIL(KILN_UNSUPPORTED,
                     "no instance for %s supports the problem: its general one is not in the specs",
                     device->target->name);
  return make_plan(device, problem, options, best.instance, plan);
}

kiln_status kiln_plan_named(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                            const char *instance, kiln_plan **plan) {
  KILN_NOT_NULL(plan);
  *plan = NULL;
  const kiln_instance *found = NULL;
  KILN_TRY(kiln_instance_find(device, instance, &found));
  const kiln_status status = kiln_supports(device, problem, options, found);
  if (status == KILN_UNSUPPORTED)
    kiln_set_error("%s does not support the problem: %s", instance, kiln_last_error());
  return status == KILN_OK ? make_plan(device, problem, options, found, plan) : status;
}

void kiln_plan_destroy(kiln_plan *plan) {
  if (!plan)
    return;
  kiln_problem_destroy(plan->problem);
  kiln_device_close(plan->device);
  free(plan);
}

const kiln_plan_info *kiln_plan_describe(const kiln_plan *plan) {
  return plan ? &plan->info : NULL;
}
