#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "float_mode.h"
#include "problem/problem.h"
#include "select.h"

/* HIP counts a grid in threads, in 32 bits. NVIDIA allows more, but gains nothing by it. Half of
 * that leaves kernels room to step past the end. */
static int64_t most_blocks(const kiln_device *device, const kiln_instance *instance) {
  return instance->info.threads ? INT32_MAX / instance->info.threads : device->machine.units;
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
    launch->info = (kiln_launch_info){
        .kernel = instance->algorithm->kernels[wanted->kernel],
        .blocks = (uint32_t)kiln_min(wanted->blocks, most),
        .threads_per_block = instance->info.threads ? (uint32_t)instance->info.threads : 1,
        .shared_bytes = (uint32_t)wanted->shared_bytes};
    /* The first launch follows the caller's work, which it must not overtake. */
    launch->overlaps = wanted->awaits_all || (wanted->overlaps && plan->info.launch_count > 0);
    plan->launch_list[plan->info.launch_count++] = &launch->info;
    if (device->backend)
      KILN_TRY(device->backend->load(device, instance, wanted->kernel, launch));
  }
  return KILN_OK;
}

kiln_status kiln_plan_make(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                           const kiln_instance *instance, kiln_plan **result) {
  KILN_DEFAULT_FLOAT_MODE();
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
  plan->info.choice = &plan->choice;
  plan->info.launches = plan->launch_list;
  plan->info.workspace_bytes = planner->workspace ? planner->workspace(&plan->request) : 0;
  const kiln_function *function = problem->function;
  const size_t tensors = function ? (size_t)(function->input_count + function->output_count) : 0;
  plan->args_bytes = planner->args_bytes + tensors * planner->tensor_bytes;
  planner->schedule(&plan->request, &plan->schedule);
  const kiln_status status = prepare_launches(plan);
  if (status != KILN_OK) {
    kiln_plan_destroy(plan);
    return status;
  }
  *result = plan;
  return KILN_OK;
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
