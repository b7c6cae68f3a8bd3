#include "select.h"

#include <string.h>

#include "device.h"
#include "kiln/error.h"
#include "model.h"
#include "occupancy.h"
#include "problem/problem.h"

static bool is_equivalent(const kiln_problem *problem, const kiln_instance *instance) {
  return problem->equivalent.op && strcmp(problem->equivalent.op, instance->info.op) == 0;
}

/* Sets what differs between the instances of one algorithm. */
static void aim_at(const kiln_device *device, const kiln_instance *instance,
                   kiln_request *request) {
  request->params = instance->params;
  request->resident = instance->correction ? 0 : kiln_occupancy(device, &instance->info);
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

bool kiln_is_slow(const kiln_problem *problem, const kiln_instance *instance,
                  const kiln_request *request) {
  const double large_us = 100;
  if (!instance->info.general || !problem->op->split || !problem->op->split(problem).is_product ||
      kiln_problem_is_empty(problem))
    return false;
  kiln_forecast forecast;
  kiln_fill_forecast(instance, *request, &(kiln_baseline){0}, &forecast);
  return forecast.estimate_us >= large_us;
}

/* For an instance of the right op and function: the rules that hold for every algorithm, and its
 * own. */
static inline bool fits(const kiln_device *device, const kiln_problem *problem,
                        const kiln_instance *instance, const kiln_request *request, kiln_why *why) {
  KILN_REQUIRE(device->target->family != KILN_CPU || kiln_cpu_entries(device, instance),
               "it was built only for instruction sets above %s", device->info.level);
  const kiln_planner *planner = instance->algorithm->planner;
  KILN_REQUIRE(!problem->has_nibbles || planner->takes_nibbles, "it takes no 4-bit tensors");
  KILN_REQUIRE(!problem->has_scales || planner->takes_scales, "it takes no scales");
  if (!planner->supports(request, why))
    return false;
  KILN_REQUIRE(!request->options->refuse_slow || !kiln_is_slow(problem, instance, request),
               "it is a general main loop on a large problem, and refuse_slow is set");
  if (!request->options->limit_workspace || !planner->workspace)
    return true;
  const size_t workspace = planner->workspace(request);
  KILN_REQUIRE(workspace <= request->options->max_workspace,
               "it needs %zu bytes of workspace, more than max_workspace = %zu", workspace,
               request->options->max_workspace);
  return true;
}

bool kiln_is_of_op(const kiln_problem *problem, const kiln_instance *instance) {
  return strcmp(instance->info.op, problem->info.op) == 0 || is_equivalent(problem, instance);
}

bool kiln_supports_directly(const kiln_device *device, const kiln_problem *problem,
                            const kiln_options *options, const kiln_instance *instance,
                            kiln_why *why) {
  const kiln_instance_info *info = &instance->info;
  KILN_REQUIRE(kiln_is_of_op(problem, instance), "its op is %s, not %s", info->op,
               problem->info.op);
  KILN_REQUIRE(instance->function == problem->function, "its function is %s, not %s",
               info->function, problem->info.function);
  const kiln_request request = kiln_request_for(device, problem, options, instance);
  return fits(device, problem, instance, &request, why);
}

kiln_status kiln_check_query(const kiln_device *device, const kiln_problem *problem,
                             const kiln_options *options) {
  KILN_CHECK(device, "the device is NULL");
  KILN_CHECK(problem, "the problem is NULL");
  if (options)
    KILN_CHECK_RESERVED(options, "kiln_options");
  return KILN_OK;
}

/* Rows are in order of name, so a tie goes to the same instance in every process. */
static bool precedes(const kiln_candidate *a, const kiln_candidate *b) {
  return a->estimate_us != b->estimate_us ? a->estimate_us < b->estimate_us
                                          : a->instance < b->instance;
}

void kiln_insert_candidate(kiln_candidate *sorted, size_t used, size_t capacity,
                           kiln_candidate candidate) {
  size_t at = used < capacity ? used : capacity;
  for (; at > 0 && precedes(&candidate, &sorted[at - 1]); at--)
    if (at < capacity)
      sorted[at] = sorted[at - 1];
  if (at < capacity)
    sorted[at] = candidate;
}

static bool may_serve(const kiln_group *group, const kiln_problem *problem) {
  bool has_type = !group->needed;
  for (int i = 0; i < problem->info.input_count && !has_type; i++)
    has_type = problem->inputs[i].type == group->needed;
  return has_type && kiln_is_of_op(problem, group->rows[0]);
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
    if ((group->rows[0]->correction != NULL) != corrected || !may_serve(group, problem))
      continue;
    kiln_request request = kiln_request_for(device, problem, options, group->rows[0]);
    for (size_t i = 0; i < group->count; i++) {
      const kiln_instance *instance = group->rows[i];
      aim_at(device, instance, &request);
      if (!fits(device, problem, instance, &request, NULL))
        continue;
      kiln_forecast forecast;
      kiln_fill_forecast(instance, request, &into->baseline, &forecast);
      kiln_insert_candidate(into->sorted, into->count++, into->capacity,
                            (kiln_candidate){.instance = instance,
                                             .estimate_us = forecast.estimate_us,
                                             .pass_count = 1});
    }
  }
}

size_t kiln_rank_directly(const kiln_device *device, const kiln_problem *problem,
                          const kiln_options *options, kiln_candidate *sorted, size_t capacity) {
  ranking all = {.sorted = sorted, .capacity = capacity};
  rank_rows(device, problem, options, true, &all);
  rank_rows(device, problem, options, false, &all);
  return all.count;
}

void kiln_forecast_directly(const kiln_device *device, const kiln_problem *problem,
                            const kiln_options *options, const kiln_instance *instance,
                            kiln_forecast *forecast) {
  ranking rivals = {0};
  if (!instance->correction)
    rank_rows(device, problem, options, true, &rivals);
  kiln_fill_forecast(instance, kiln_request_for(device, problem, options, instance),
                     &rivals.baseline, forecast);
}

size_t kiln_count_tuned(const kiln_device *device, const kiln_problem *problem,
                        const kiln_options *options, size_t enough) {
  size_t count = 0;
  const kiln_group *group = kiln_groups_first(&device->groups, problem->function);
  for (; count < enough && group->count > 0 && group->rows[0]->function == problem->function;
       group++) {
    if (!may_serve(group, problem))
      continue;
    kiln_request request = kiln_request_for(device, problem, options, group->rows[0]);
    for (size_t i = 0; i < group->count && count < enough; i++) {
      aim_at(device, group->rows[i], &request);
      count +=
          !group->rows[i]->info.general && fits(device, problem, group->rows[i], &request, NULL);
    }
  }
  return count;
}
