#include "selftest/instance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/verify.h"

static void note_problem(test_status *found, const kiln_test_problem *which, const char *line) {
  snprintf(found->line, sizeof found->line, "%s", line);
  found->kind = which->kind;
  found->seed = which->seed;
}

static outcome run_and_verify(trial *on, const kiln_plan *plan) {
  TRY(trial_run(on, plan));
  return verify(on);
}

static outcome try_plan(tester *by, const kiln_problem *problem, const kiln_plan *plan,
                        const kiln_test_problem *which) {
  const trial_data data = {.kind = which->kind, .seed = which->seed};
  if (which->common) {
    trial *kept = NULL;
    TRY(trial_cache_get(&by->common, by->device, kiln_problem_describe(problem)->line, &data,
                        &kept));
    return run_and_verify(kept, plan);
  }
  trial own;
  outcome result = trial_create(by->device, problem, &data, &own);
  result = result == SUCCEEDED ? run_and_verify(&own, plan) : result;
  trial_destroy(&own);
  return result;
}

typedef struct tally {
  bool worked;                      /* it accepted a problem that is not empty */
  const kiln_test_problem *refused; /* the first, or NULL */
  char *reason;
} tally;

/* An empty problem shows too little of an instance. */
static bool has_work(const kiln_problem_info *info) {
  return info->inputs[0]->elements > 0 && info->outputs[0]->elements > 0;
}

/* A chain is verified too, but does not count: it hands the instance an easier problem. */
static outcome try_instance(tester *by, const char *name, kiln_problem *problem,
                            const kiln_test_problem *which, test_status *found, tally *seen) {
  kiln_plan *plan = NULL;
  TRY_KILN(kiln_plan_named(by->device, problem, NULL, name, &plan));
  const bool direct = kiln_plan_describe(plan)->pass_count == 1;
  found->accepted += direct;
  seen->worked |= direct && has_work(kiln_problem_describe(problem));
  const outcome result = by->plan_only ? SUCCEEDED : try_plan(by, problem, plan, which);
  kiln_plan_destroy(plan);
  return result;
}

static outcome offer_all(tester *by, const kiln_instance *instance, const kiln_suite *all,
                         test_status *found, tally *seen) {
  for (const kiln_test_problem *which = all->problems; which < all->problems + all->count;
       which++) {
    kiln_problem *problem = NULL;
    note_problem(found, which, which->line);
    found->offered++;
    TRY_KILN(kiln_problem_parse(which->line, &problem));
    note_problem(found, which, kiln_problem_describe(problem)->line);
    const kiln_status status = kiln_supports(by->device, problem, NULL, instance);
    outcome result = SUCCEEDED;
    if (status == KILN_OK) {
      result = try_instance(by, all->of.name, problem, which, found, seen);
    } else if (status != KILN_UNSUPPORTED) {
      result = from_kiln(status);
    } else if (!seen->refused) {
      seen->refused = which;
      seen->reason = format_text("%s", kiln_last_error());
    }
    kiln_problem_destroy(problem);
    TRY(result);
  }
  return SUCCEEDED;
}

static outcome check_enough(const kiln_suite *all, const tally *seen, test_status *found) {
  if (seen->worked && found->accepted >= all->least)
    return SUCCEEDED;
  if (!seen->refused)
    return FAIL(FAILED, "none of its %d problems has any work in it", all->count);
  found->skipped = strstr(seen->reason, "built only for instruction sets above") != NULL;
  if (found->skipped)
    return SUCCEEDED;
  note_problem(found, seen->refused, seen->refused->line);
  return FAIL(
      FAILED,
      "it accepts %d of %d problems%s, and should accept %d or more. It refuses this one: %s",
      found->accepted, all->count, found->accepted > 0 && !seen->worked ? ", all empty" : "",
      all->least, seen->reason);
}

outcome test_instance(tester *by, const kiln_instance *instance, test_status *found) {
  memset(found, 0, sizeof *found);
  kiln_suite all;
  tally seen = {0};
  outcome result = suite_make(instance, by->size, by->seed, &all);
  result = result == SUCCEEDED ? offer_all(by, instance, &all, found, &seen) : result;
  result = result == SUCCEEDED ? check_enough(&all, &seen, found) : result;
  free(seen.reason);
  suite_free(&all);
  return result == SUCCEEDED ? SUCCEEDED : FAILED;
}
