#include "plan.h"

#include <stdlib.h>
#include <string.h>

#include "chain/search.h"
#include "float_mode.h"
#include "kiln/error.h"
#include "problem/problem.h"
#include "select.h"
#include "sparse.h"

/* HIP counts a grid in threads, in 32 bits. NVIDIA allows more, but gains nothing by it. Half of
 * that leaves kernels room to step past the end. */
static int64_t most_blocks(const kiln_device *device, const kiln_instance *instance) {
  return instance->info.threads ? INT32_MAX / instance->info.threads : device->machine.units;
}

static kiln_status prepare_launches(kiln_plan *plan, const kiln_schedule *schedule,
                                    kiln_planned_pass *pass) {
  const kiln_instance *instance = pass->info.instance;
  kiln_device *device = plan->device;
  for (int i = 0; i < schedule->launch_count; i++) {
    const kiln_launch *wanted = &schedule->launches[i];
    if (wanted->blocks == 0)
      continue;
    kiln_ready_launch *launch = &pass->launches[pass->launch_count];
    const int cluster = launch->cluster = wanted->cluster > 1 ? wanted->cluster : 1;
    const int64_t most = most_blocks(device, instance) / cluster * cluster;
    launch->info = (kiln_launch_info){
        .kernel = instance->algorithm->kernels[wanted->kernel],
        .blocks = (uint32_t)kiln_min(wanted->blocks, most),
        .threads_per_block = instance->info.threads ? (uint32_t)instance->info.threads : 1,
        .shared_bytes = (uint32_t)wanted->shared_bytes};
    /* The first launch follows the caller's work or another pass, which it must not overtake. */
    launch->overlaps = wanted->awaits_all || (wanted->overlaps && pass->launch_count > 0);
    pass->launch_count++;
    plan->launch_list[plan->info.launch_count++] = &launch->info;
    if (device->backend)
      KILN_TRY(device->backend->load(device, instance, wanted->kernel, launch));
  }
  return KILN_OK;
}

static void rely_on(kiln_plan *plan, const uint8_t *slots, const int *alignments, int count) {
  for (int i = 0; i < count; i++)
    if (slots[i] < KILN_FIRST_TEMPORARY && alignments[i] > plan->alignments[slots[i]])
      plan->alignments[slots[i]] = alignments[i];
}

static kiln_status add_pass(kiln_plan *plan, const kiln_pass *from, bool main) {
  const kiln_problem *problem = from->problem;
  const kiln_planner *planner = from->instance->algorithm->planner;
  const kiln_request request =
      kiln_request_for(plan->device, problem, &plan->options, from->instance);
  kiln_schedule schedule = {0};
  planner->schedule(&request, &schedule);
  rely_on(plan, from->wiring.inputs, schedule.input_alignment, problem->info.input_count);
  rely_on(plan, from->wiring.outputs, schedule.output_alignment, problem->info.output_count);
  if (main) {
    plan->main_workspace_bytes = planner->workspace ? planner->workspace(&request) : 0;
    plan->info.slow = kiln_is_slow(problem, from->instance, &request);
  }

  const size_t tensors = (size_t)problem->function->input_count + problem->function->output_count;
  const size_t words = (planner->args_bytes + tensors * planner->tensor_bytes + 7) / 8;
  const size_t args_at =
      sizeof(kiln_planned_pass) + (size_t)schedule.launch_count * sizeof(kiln_ready_launch);
  kiln_planned_pass *pass = calloc(1, args_at + 8 * kiln_sparse_pack(schedule.args, words, NULL));
  if (!pass)
    return KILN_NO_MEMORY();
  *pass = (kiln_planned_pass){.info = {from->instance, problem->info.line, from->estimate_us, main},
                              .problem = kiln_problem_retain(from->problem),
                              .request = request,
                              .wiring = from->wiring,
                              .tensor_maps = schedule.tensor_maps,
                              .args_words = words,
                              .args = (uint64_t *)((char *)pass + args_at)};
  kiln_sparse_pack(schedule.args, words, pass->args);
  plan->pass_list[plan->info.pass_count++] = &pass->info;
  return prepare_launches(plan, &schedule, pass);
}

static kiln_status plan_chain(kiln_device *device, kiln_problem *problem, const kiln_chain *chain,
                              kiln_plan **result) {
  const size_t passes = (size_t)chain->pass_count;
  kiln_plan *plan = calloc(1, sizeof *plan + passes * (1 + KILN_MAX_LAUNCHES) * sizeof(void *));
  if (!plan)
    return KILN_NO_MEMORY();
  plan->device = kiln_device_retain(device);
  plan->problem = kiln_problem_retain(problem);
  plan->options = chain->options;
  memcpy(plan->offsets, chain->offsets, sizeof plan->offsets);
  plan->launch_list = (const kiln_launch_info **)(plan->pass_list + passes);
  plan->info = (kiln_plan_info){.instance = chain->passes[chain->main].instance,
                                .launches = plan->launch_list,
                                .choice = &plan->choice,
                                .passes = plan->pass_list};
  kiln_status status = KILN_OK;
  for (int p = 0; p < chain->pass_count && status == KILN_OK; p++)
    status = add_pass(plan, &chain->passes[p], p == chain->main);
  plan->info.workspace_bytes = plan->main_workspace_bytes + chain->temporary_bytes;
  if (status != KILN_OK)
    kiln_plan_destroy(plan);
  *result = status == KILN_OK ? plan : NULL;
  return status;
}

/* A chain of one pass, which has the problem's own tensors and scalars. */
static kiln_chain direct_chain(kiln_problem *problem, const kiln_options *options,
                               const kiln_instance *instance, double estimate_us) {
  kiln_chain chain = {
      .pass_count = 1,
      .passes = {{.problem = problem, .instance = instance, .estimate_us = estimate_us}},
      .options = options ? *options : (kiln_options){0}};
  kiln_wiring *wiring = &chain.passes[0].wiring;
  for (int i = 0; i < KILN_MAX_INPUTS; i++)
    wiring->inputs[i] = (uint8_t)i;
  for (int o = 0; o < KILN_MAX_OUTPUTS; o++)
    wiring->outputs[o] = (uint8_t)(KILN_FIRST_OUTPUT + o);
  for (int i = 0; i < KILN_MAX_SCALARS; i++)
    wiring->scalars[i] = (uint8_t)i;
  return chain;
}

kiln_status kiln_plan_make(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                           const kiln_instance *instance, kiln_plan **result) {
  KILN_DEFAULT_FLOAT_MODE();
  if (kiln_supports_directly(device, problem, options, instance, NULL)) {
    kiln_forecast forecast;
    KILN_TRY(kiln_forecast_beside_chains(device, problem, options, instance, &forecast));
    const kiln_chain chain = direct_chain(problem, options, instance, forecast.estimate_us);
    return plan_chain(device, problem, &chain, result);
  }
  kiln_chains chains;
  kiln_status status = kiln_chains_find(device, problem, options, &chains);
  const kiln_chained *chained = kiln_chained_for(&chains, instance);
  if (status == KILN_OK && !chained)
    status = KILN_FAIL(KILN_UNSUPPORTED, "%s does not support the problem", instance->info.name);
  if (status == KILN_OK) {
    kiln_chain chain = *chained->chain;
    chain.passes[chain.main].instance = instance;
    chain.passes[chain.main].estimate_us = chained->main_us;
    status = plan_chain(device, problem, &chain, result);
  }
  kiln_chains_free(&chains);
  return status;
}

void kiln_plan_destroy(kiln_plan *plan) {
  if (!plan)
    return;
  for (int p = 0; p < plan->info.pass_count; p++) {
    kiln_problem_destroy(kiln_pass_at(plan, p)->problem);
    free((void *)kiln_pass_at(plan, p));
  }
  kiln_problem_destroy(plan->problem);
  kiln_device_close(plan->device);
  free(plan);
}

const kiln_plan_info *kiln_plan_describe(const kiln_plan *plan) {
  return plan ? &plan->info : NULL;
}
