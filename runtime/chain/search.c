#include "chain/search.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "problem/problem.h"
#include "registry.h"
#include "select.h"

/* So few fused instances cannot suit every size, and the plain op's many may win with a pass. */
enum { FEW_FUSED = 8 };
enum { OPERAND_FORMS = 5, PARAMETER_TYPES = 3, SWITCHES = 8 };

typedef struct kiln_chain_node {
  kiln_chain chain;
  struct kiln_chain_node *next;
} node;

typedef struct search {
  const kiln_device *device;
  const kiln_problem *problem;
  kiln_options options;
  kiln_split split;
  bool has_function;
  kiln_recipe tried[OPERAND_FORMS * PARAMETER_TYPES * SWITCHES + 2]; /* the first is no chain */
  int tried_count;
  kiln_chains *found;
} search;

kiln_chained *kiln_chained_for(const kiln_chains *chains, const kiln_instance *instance) {
  for (size_t i = 0; i < chains->count; i++)
    if (chains->list[i].instance == instance)
      return &chains->list[i];
  return NULL;
}

/* An elementwise instance needs no workspace. */
static kiln_status choose_passes(const search *s, kiln_chain *chain) {
  for (int p = 0; p < chain->pass_count; p++) {
    kiln_candidate best;
    if (p == chain->main)
      continue;
    KILN_CHECK(kiln_rank_directly(s->device, chain->passes[p].problem,
                                  &(kiln_options){.limit_workspace = true}, &best, 1) > 0,
               "no instance supports a pass");
    chain->passes[p].instance = best.instance;
    chain->passes[p].estimate_us = best.estimate_us;
  }
  return KILN_OK;
}

static kiln_status add_mains(search *s, const kiln_chain *chain) {
  kiln_chains *found = s->found;
  const kiln_problem *main = chain->passes[chain->main].problem;
  const size_t capacity = s->device->target->instance_count;
  kiln_candidate *ranked = malloc(capacity * sizeof *ranked);
  const size_t count =
      ranked ? kiln_rank_directly(s->device, main, &chain->options, ranked, capacity) : 0;
  kiln_chained *list =
      ranked ? reallocarray(found->list, found->count + count + 1, sizeof *list) : NULL;
  if (!list) {
    free(ranked);
    return KILN_NO_MEMORY();
  }
  found->list = list;
  double passes_us = 0;
  for (int p = 0; p < chain->pass_count; p++)
    passes_us += chain->passes[p].estimate_us;
  for (const kiln_candidate *each = ranked; each < ranked + count; each++) {
    if (each->instance->info.general || !kiln_is_of_op(s->problem, each->instance))
      continue;
    const kiln_chained new = {each->instance, chain, each->estimate_us,
                              each->estimate_us + passes_us};
    kiln_chained *old = kiln_chained_for(found, each->instance);
    if (!old)
      list[found->count++] = new;
    else if (new.total_us < old->total_us)
      *old = new;
  }
  free(ranked);
  return KILN_OK;
}

static kiln_status build(search *s, const kiln_recipe *recipe, kiln_chain *chain) {
  KILN_TRY(kiln_chain_begin(s->problem, &s->split, recipe, chain));
  if (kiln_count_tuned(s->device, chain->passes[chain->main].problem, &s->options, 1) == 0)
    return KILN_OK;
  KILN_TRY(kiln_chain_complete(s->problem, &s->split, recipe, chain));
  chain->options = s->options;
  if (s->options.limit_workspace) {
    if (chain->temporary_bytes > s->options.max_workspace)
      return KILN_OK;
    chain->options.max_workspace -= chain->temporary_bytes;
  }
  KILN_TRY(choose_passes(s, chain));
  return add_mains(s, chain);
}

static kiln_status try_recipe(search *s, const kiln_recipe *recipe) {
  for (int i = 0; i < s->tried_count; i++)
    if (memcmp(&s->tried[i], recipe, sizeof *recipe) == 0)
      return KILN_OK;
  s->tried[s->tried_count++] = *recipe;
  node *added = malloc(sizeof *added);
  if (!added)
    return KILN_NO_MEMORY();
  added->next = s->found->nodes;
  s->found->nodes = added;
  const kiln_status status = build(s, recipe, &added->chain);
  return status == KILN_INVALID ? KILN_OK : status;
}

/* Whether a temporary in its place would be laid out just as it is. */
static bool is_packed(const kiln_operand *tensor) {
  int64_t distinct = 1;
  for (int axis = 0; axis < tensor->rank; axis++)
    distinct *= tensor->strides[axis] ? tensor->shape[axis] : 1;
  return tensor->span == distinct && kiln_alignment_of(tensor) >= 16;
}

/* An input is converted only to a type that holds it exactly. */
static kiln_type temporary_for(const kiln_operand *input, kiln_type wanted, bool packs) {
  const kiln_type type = kiln_type_holds(wanted, input->type) ? wanted : input->type;
  return type != input->type || (packs && !is_packed(input)) ? type : KILN_NO_TYPE;
}

typedef struct settings {
  kiln_type operands, parameters; /* to convert them to, or KILN_NO_TYPE */
  bool packs, stages_result, unfused;
  bool row_major; /* every operand is copied to that order */
} settings;

static kiln_status try_settings(search *s, settings with) {
  const kiln_problem *problem = s->problem;
  const kiln_split *split = &s->split;
  const kiln_type compute = problem->info.compute;
  const unsigned fused = kiln_function_inputs(problem, split);
  kiln_recipe recipe = {.row_major = with.row_major, .unfused = with.unfused && s->has_function};
  const unsigned parameters = split->parameters | (recipe.unfused ? 0 : fused);
  for (int i = 0; i < problem->info.input_count; i++) {
    if (recipe.unfused && i == split->function_input)
      recipe.inputs[i] = compute;
    else if (split->operands >> i & 1 && with.row_major)
      recipe.inputs[i] = with.operands ? with.operands : problem->inputs[i].type;
    else if (split->operands >> i & 1)
      recipe.inputs[i] = temporary_for(&problem->inputs[i], with.operands, with.packs);
    else if (parameters >> i & 1)
      recipe.inputs[i] = temporary_for(&problem->inputs[i], with.parameters, with.packs);
  }
  const bool function_follows = recipe.unfused && split->function_input < 0;
  if (split->result < 0)
    return function_follows ? KILN_OK : try_recipe(s, &recipe);
  /* The result is rounded once: until its last pass it stays in the compute type. */
  const kiln_operand *result = &problem->outputs[split->result];
  const bool narrows = result->type != compute;
  if (function_follows && narrows && !with.stages_result)
    return KILN_OK;
  const bool overwrites = function_follows && problem->in_place[split->result] & fused;
  if (with.stages_result && (narrows || overwrites || !is_packed(result)))
    recipe.result = compute;
  return try_recipe(s, &recipe);
}

static kiln_status try_operands(search *s, kiln_type operands, bool row_major) {
  const kiln_problem *problem = s->problem;
  const kiln_type parameters[PARAMETER_TYPES] = {
      KILN_NO_TYPE, s->split.result < 0 ? KILN_NO_TYPE : problem->outputs[s->split.result].type,
      problem->info.compute};
  for (int p = 0; p < PARAMETER_TYPES; p++)
    for (int on = 0; on < SWITCHES; on++)
      KILN_TRY(
          try_settings(s, (settings){operands, parameters[p], on & 4, on & 2, on & 1, row_major}));
  return KILN_OK;
}

/* The narrowest float type of 16 bits or more that holds every operand. Integers alone stay as they
 * are, since their sums are exact. */
static kiln_type common_type(const search *s) {
  kiln_type best = KILN_NO_TYPE;
  for (kiln_type type = 1; kiln_type_is_valid(type); type++) {
    bool holds = kiln_type_is_float(type) && !kiln_type_is_narrow(type), floats = false;
    for (int i = 0; i < s->problem->info.input_count; i++) {
      if (s->split.operands >> i & 1) {
        holds &= kiln_type_holds(type, s->problem->inputs[i].type);
        floats |= kiln_type_is_float(s->problem->inputs[i].type);
      }
    }
    if (holds && floats && (!best || kiln_type_bits(type) < kiln_type_bits(best)))
      best = type;
  }
  return best;
}

static kiln_status try_all(search *s) {
  KILN_TRY(try_operands(s, KILN_NO_TYPE, false));
  if (s->split.sum_type)
    KILN_TRY(try_recipe(
        s,
        &(kiln_recipe){.result = s->split.sum_type, .unfused = s->has_function, .unscaled = true}));
  const kiln_type common = common_type(s);
  if (common)
    KILN_TRY(try_operands(s, common, false));
  /* The last resorts: a transpose costs more than a stream, and wider operands multiply slowly. */
  if (s->found->count == 0 && s->split.column_major)
    KILN_TRY(try_operands(s, KILN_NO_TYPE, true));
  if (s->found->count == 0)
    KILN_TRY(try_operands(s, common, true));
  return common && s->found->count == 0 ? try_operands(s, s->problem->info.compute, false)
                                        : KILN_OK;
}

/* Where only general instances take the problem directly: its op's, and an equivalent op's. */
static double direct_factor_of(const search *s) {
  kiln_candidate direct[2];
  const size_t count = kiln_rank_directly(s->device, s->problem, &s->options, direct, 2);
  for (size_t i = 0; i < count && i < 2; i++)
    if (direct[i].instance->correction)
      return 1;
  const kiln_chains *found = s->found;
  const kiln_chained *best = found->list;
  for (size_t i = 1; i < found->count; i++)
    best = found->list[i].total_us < best->total_us ? &found->list[i] : best;
  const kiln_chain *chain = best->chain;
  kiln_forecast forecast;
  kiln_forecast_directly(s->device, chain->passes[chain->main].problem, &chain->options,
                         best->instance, &forecast);
  return forecast.planner_us > 0 ? forecast.estimate_us / forecast.planner_us : 1;
}

kiln_status kiln_chains_find(const kiln_device *device, const kiln_problem *problem,
                             const kiln_options *options, kiln_chains *found) {
  *found = (kiln_chains){.direct_factor = 1};
  if (!problem->op->split || kiln_problem_is_empty(problem))
    return KILN_OK;
  const kiln_split split = problem->op->split(problem);
  const bool has_function = split.function_key && strcmp(problem->function->name, "copy") != 0;
  const size_t enough = has_function ? FEW_FUSED + 1 : 1;
  const size_t tuned = kiln_count_tuned(device, problem, options, enough);
  if (tuned == enough)
    return KILN_OK;
  search s = {.device = device,
              .problem = problem,
              .options = options ? *options : (kiln_options){0},
              .split = split,
              .has_function = has_function,
              .tried_count = 1,
              .found = found};
  /* A recipe that does not work is no failure of the caller's. */
  char last_error[KILN_MAX_ERROR];
  snprintf(last_error, sizeof last_error, "%s", kiln_last_error());
  kiln_function_pin(problem->function);
  const kiln_status status =
      tuned > 0 ? try_settings(&s, (settings){.stages_result = true, .unfused = true})
                : try_all(&s);
  kiln_function_pin(NULL);
  if (split.is_product && tuned == 0 && found->count > 0)
    found->direct_factor = direct_factor_of(&s);
  if (status == KILN_OK)
    kiln_set_error("%s", last_error);
  return status;
}

kiln_status kiln_forecast_beside_chains(const kiln_device *device, const kiln_problem *problem,
                                        const kiln_options *options, const kiln_instance *instance,
                                        kiln_forecast *forecast) {
  kiln_forecast_directly(device, problem, options, instance, forecast);
  if (!instance->info.general)
    return KILN_OK;
  kiln_chains chains;
  const kiln_status status = kiln_chains_find(device, problem, options, &chains);
  forecast->estimate_us *= chains.direct_factor;
  kiln_chains_free(&chains);
  return status;
}

void kiln_chains_free(kiln_chains *chains) {
  while (chains->nodes) {
    node *gone = chains->nodes;
    chains->nodes = gone->next;
    kiln_chain_release(&gone->chain);
    free(gone);
  }
  free(chains->list);
}
