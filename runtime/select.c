#include "select.h"

#include <string.h>

#include "device.h"
#include "error.h"
#include "model.h"
#include "problem/problem.h"

static bool is_equivalent(const kiln_problem *problem, const kiln_instance *instance) {
  return problem->equivalent.op && strcmp(problem->equivalent.op, instance->info.op) == 0;
}

kiln_request kiln_request_for(const kiln_device *device, const kiln_problem *problem,
                              const kiln_options *options, const kiln_instance *instance) {
  static const kiln_options defaults;
  return (kiln_request){
      .form = is_equivalent(problem, instance) ? problem->equivalent.form : problem->form,
      .params = instance->params,
      .function = problem->function,
      .machine = &device->machine,
      .options = options ? options : &defaults,
      .lanes = device->target->family == KILN_CPU ? kiln_cpu_lanes(device, instance)
                                                  : device->machine.wave};
}

/* The rules that hold for every algorithm, and then the instance's own. */
static bool supports(const kiln_device *device, const kiln_problem *problem,
                     const kiln_options *options, const kiln_instance *instance, kiln_why *why) {
  const kiln_instance_info *info = &instance->info;
  KILN_REQUIRE(strcmp(info->op, problem->info.op) == 0 || is_equivalent(problem, instance),
               "its op is %s, not %s", info->op, problem->info.op);
  KILN_REQUIRE(instance->function == problem->function, "its function is %s, not %s",
               info->function, problem->info.function);
  KILN_REQUIRE(device->target->family != KILN_CPU || kiln_cpu_entries(device, instance),
               "it was built only for instruction sets above %s", device->info.level);
  const kiln_planner *planner = instance->algorithm->planner;
  const kiln_request request = kiln_request_for(device, problem, options, instance);
  if (!planner->supports(&request, why))
    return false;
  const size_t workspace = planner->workspace ? planner->workspace(&request) : 0;
  KILN_REQUIRE(!request.options->limit_workspace || workspace <= request.options->max_workspace,
               "it needs %zu bytes of workspace, more than max_workspace = %zu", workspace,
               request.options->max_workspace);
  return true;
}

static kiln_status check_query(const kiln_device *device, const kiln_problem *problem,
                               const kiln_options *options) {
  KILN_CHECK(device, "the device is NULL");
  KILN_CHECK(problem, "the problem is NULL");
  if (options)
    KILN_CHECK_RESERVED(options, "kiln_options");
  return KILN_OK;
}

kiln_status kiln_supports(const kiln_device *device, const kiln_problem *problem,
                          const kiln_options *options, const kiln_instance *instance) {
  KILN_TRY(check_query(device, problem, options));
  KILN_NOT_NULL(instance);
  if (strcmp(instance->info.target, device->target->name) != 0)
    return KILN_FAIL(KILN_UNSUPPORTED, "its target is %s, not %s", instance->info.target,
                     device->target->name);
  kiln_why why;
  return supports(device, problem, options, instance, &why)
             ? KILN_OK
             : KILN_FAIL(KILN_UNSUPPORTED, "%s", why.text);
}

/* Rows are in order of name, so a tie goes to the same instance in every process. */
static void insert(kiln_candidate *sorted, size_t used, size_t capacity, kiln_candidate candidate) {
  size_t at = used < capacity ? used : capacity;
  for (; at > 0 && sorted[at - 1].estimate_us > candidate.estimate_us; at--)
    if (at < capacity)
      sorted[at] = sorted[at - 1];
  if (at < capacity)
    sorted[at] = candidate;
}

kiln_status kiln_rank(const kiln_device *device, const kiln_problem *problem,
                      const kiln_options *options, kiln_candidate *candidates, size_t capacity,
                      size_t *count) {
  KILN_TRY(check_query(device, problem, options));
  KILN_NOT_NULL(count);
  KILN_CHECK(candidates || capacity == 0, "kiln_rank: candidates is NULL");
  *count = 0;
  for (size_t i = 0; i < device->target->instance_count; i++) {
    const kiln_instance *instance = &device->target->instances[i];
    if (!supports(device, problem, options, instance, NULL))
      continue;
    const kiln_request request = kiln_request_for(device, problem, options, instance);
    const double estimate = kiln_estimate(device, instance, &request);
    insert(candidates, (*count)++, capacity,
           (kiln_candidate){.instance = instance, .estimate_us = estimate});
  }
  return KILN_OK;
}
