/* The public queries, which put the instances that take a problem directly beside its chains. */
#include "chain/search.h"
#include "device.h"
#include "float_mode.h"
#include "select.h"

#include <string.h>

kiln_status kiln_rank(const kiln_device *device, const kiln_problem *problem,
                      const kiln_options *options, kiln_candidate *candidates, size_t capacity,
                      size_t *count) {
  KILN_DEFAULT_FLOAT_MODE();
  KILN_TRY(kiln_check_query(device, problem, options));
  KILN_NOT_NULL(count);
  KILN_CHECK(candidates || capacity == 0, "kiln_rank: candidates is NULL");
  *count = kiln_rank_directly(device, problem, options, candidates, capacity);
  kiln_chains chains;
  const kiln_status status = kiln_chains_find(device, problem, options, &chains);
  for (size_t i = 0; i < *count && i < capacity; i++)
    candidates[i].estimate_us *= chains.direct_factor;
  for (size_t i = 0; i < chains.count && status == KILN_OK; i++)
    kiln_insert_candidate(candidates, (*count)++, capacity,
                          (kiln_candidate){.instance = chains.list[i].instance,
                                           .estimate_us = chains.list[i].total_us,
                                           .pass_count = chains.list[i].chain->pass_count});
  kiln_chains_free(&chains);
  return status;
}

/* `forecast` may be NULL. A refusal gives the rule that the instance breaks on its own. */
static kiln_status examine(const kiln_device *device, const kiln_problem *problem,
                           const kiln_options *options, const kiln_instance *instance,
                           kiln_forecast *forecast) {
  KILN_DEFAULT_FLOAT_MODE();
  KILN_TRY(kiln_check_query(device, problem, options));
  KILN_CHECK(instance, "the instance is NULL");
  if (strcmp(instance->info.target, device->target->name) != 0)
    return KILN_FAIL(KILN_UNSUPPORTED, "its target is %s, not %s", instance->info.target,
                     device->target->name);
  kiln_why why;
  if (kiln_supports_directly(device, problem, options, instance, &why))
    return forecast ? kiln_forecast_beside_chains(device, problem, options, instance, forecast)
                    : KILN_OK;
  kiln_chains chains = {0};
  const bool may_chain = !instance->info.general && kiln_is_of_op(problem, instance);
  const kiln_status status =
      may_chain ? kiln_chains_find(device, problem, options, &chains) : KILN_OK;
  const kiln_chained *chained = kiln_chained_for(&chains, instance);
  if (chained && forecast) {
    const kiln_chain *chain = chained->chain;
    kiln_forecast_directly(device, chain->passes[chain->main].problem, options, instance, forecast);
    forecast->estimate_us = chained->total_us;
  }
  const bool supported = chained != NULL;
  kiln_chains_free(&chains);
  KILN_TRY(status);
  return supported ? KILN_OK : KILN_FAIL(KILN_UNSUPPORTED, "%s", why.text);
}

kiln_status kiln_supports(const kiln_device *device, const kiln_problem *problem,
                          const kiln_options *options, const kiln_instance *instance) {
  return examine(device, problem, options, instance, NULL);
}

kiln_status kiln_instance_forecast(const kiln_device *device, const kiln_problem *problem,
                                   const kiln_instance *instance, kiln_forecast *forecast) {
  KILN_NOT_NULL(forecast);
  *forecast = (kiln_forecast){0};
  return examine(device, problem, NULL, instance, forecast);
}
