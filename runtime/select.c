#include "select.h"

#include <string.h>

#include "device.h"
#include "error.h"
#include "float_mode.h"
#include "model.h"
#include "problem/problem.h"

static bool is_equivalent(const kiln_problem *problem, const kiln_instance *instance) {
  return problem->equivalent.op && strcmp(problem->equivalent.op, instance->info.op) == 0;
}

/* Sets what differs between the instances of one algorithm. */
static void aim_at(const kiln_device *device, const kiln_instance *instance,
                   kiln_request *request) {
  request->params = instance->params;
  request->resident = instance->correction ? 0 : instance->info.resident;
  request->lanes =
      device->target->family == KILN_CPU ? kiln_cpu_lanes(device, instance) : device->machine.wave;
}

kiln_request kiln_request_for(const kiln_device *device, const kiln_problem *problem,
                              const kiln_options *options, const kiln_instance *instance) {
  static const kiln_options defaults;
  kiln_request request = {.form = is_equivalent(problem, instance) ? problem->equivalent.form
                                                                   : problem->form,
                          .function = problem->function,
                          .machine = &device->machine,
                          .options = options ? options : &defaults};
  aim_at(device, instance, &request);
  return request;
}

/* For an instance of the right op and function: the rules that hold for every algorithm, and its
 * own. */
static inline bool fits(const kiln_device *device, const kiln_instance *instance,
                        const kiln_request *request, kiln_why *why) {
  KILN_REQUIRE(device->target->family != KILN_CPU || kiln_cpu_entries(device, instance),
               "it was built only for instruction sets above %s", device->info.level);
  const kiln_planner *planner = instance->algorithm->planner;
  if (!planner->supports(request, why))
    return false;
  if (!request->options->limit_workspace || !planner->workspace)
    return true;
  const size_t workspace = planner->workspace(request);
  KILN_REQUIRE(workspace <= request->options->max_workspace,
               "it needs %zu bytes of workspace, more than max_workspace = %zu", workspace,
               request->options->max_workspace);
  return true;
}

static bool is_of_op(const kiln_problem *problem, const kiln_instance *instance) {
  return strcmp(instance->info.op, problem->info.op) == 0 || is_equivalent(problem, instance);
}

static bool supports(const kiln_device *device, const kiln_problem *problem,
                     const kiln_options *options, const kiln_instance *instance, kiln_why *why) {
  const kiln_instance_info *info = &instance->info;
  KILN_REQUIRE(is_of_op(problem, instance), "its op is %s, not %s", info->op, problem->info.op);
  KILN_REQUIRE(instance->function == problem->function, "its function is %s, not %s",
               info->function, problem->info.function);
  const kiln_request request = kiln_request_for(device, problem, options, instance);
  return fits(device, instance, &request, why);
}

kiln_status kiln_check_query(const kiln_device *device, const kiln_problem *problem,
                             const kiln_options *options) {
  KILN_CHECK(device, "the device is NULL");
  KILN_CHECK(problem, "the problem is NULL");
  if (options)
    KILN_CHECK_RESERVED(options, "kiln_options");
  return KILN_OK;
}

kiln_status kiln_supports(const kiln_device *device, const kiln_problem *problem,
                          const kiln_options *options, const kiln_instance *instance) {
  KILN_DEFAULT_FLOAT_MODE();
  KILN_TRY(kiln_check_query(device, problem, options));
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
static bool precedes(const kiln_candidate *a, const kiln_candidate *b) {
  return a->estimate_us != b->estimate_us ? a->estimate_us < b->estimate_us
                                          : a->instance < b->instance;
}

static void insert(kiln_candidate *sorted, size_t used, size_t capacity, kiln_candidate candidate) {
  size_t at = used < capacity ? used : capacity;
  for (; at > 0 && precedes(&candidate, &sorted[at - 1]); at--)
    if (at < capacity)
      sorted[at] = sorted[at - 1];
  if (at < capacity)
    sorted[at] = candidate;
}

typedef struct ranking {
  kiln_candidate *sorted;
  size_t capacity, count;
  kiln_baseline baseline;
} ranking;

/* Adds the instances that have a correction, or those that have none. */
static void rank_rows(const kiln_device *device, const kiln_problem *problem,
                      const kiln_options *options, bool corrected, ranking *into) {
  const kiln_group *group = kiln_groups_first(&device->groups, problem->function);
  for (; group->count > 0 && group->rows[0]->function == problem->function; group++) {
    if ((group->rows[0]->correction != NULL) != corrected || !is_of_op(problem, group->rows[0]))
      continue;
    kiln_request request = kiln_request_for(device, problem, options, group->rows[0]);
    for (size_t i = 0; i < group->count; i++) {
      const kiln_instance *instance = group->rows[i];
      aim_at(device, instance, &request);
      if (!fits(device, instance, &request, NULL))
        continue;
      kiln_forecast forecast;
      kiln_fill_forecast(instance, request, &into->baseline, &forecast);
      insert(into->sorted, into->count++, into->capacity,
             (kiln_candidate){.instance = instance, .estimate_us = forecast.estimate_us});
    }
  }
}

kiln_status kiln_rank(const kiln_device *device, const kiln_problem *problem,
                      const kiln_options *options, kiln_candidate *candidates, size_t capacity,
                      size_t *count) {
  KILN_DEFAULT_FLOAT_MODE();
  KILN_TRY(kiln_check_query(device, problem, options));
  KILN_NOT_NULL(count);
  KILN_CHECK(candidates || capacity == 0, "kiln_rank: candidates is NULL");
  ranking all = {.sorted = candidates, .capacity = capacity};
  rank_rows(device, problem, options, true, &all);
  rank_rows(device, problem, options, false, &all);
  *count = all.count;
  return KILN_OK;
}

kiln_status kiln_instance_forecast(const kiln_device *device, const kiln_problem *problem,
                                   const kiln_instance *instance, kiln_forecast *forecast) {
  KILN_DEFAULT_FLOAT_MODE();
  KILN_NOT_NULL(forecast);
  *forecast = (kiln_forecast){0};
  KILN_TRY(kiln_supports(device, problem, NULL, instance));
  ranking rivals = {0};
  if (!instance->correction)
    rank_rows(device, problem, NULL, true, &rivals);
  kiln_fill_forecast(instance, kiln_request_for(device, problem, NULL, instance), &rivals.baseline,
                     forecast);
  return KILN_OK;
}
