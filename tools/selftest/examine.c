#include "selftest/examine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check/verify.h"

static void note_problem(finding *found, const exercise *which, const char *line) {
  snprintf(found->line, sizeof found->line, "%s", line);
  found->kind = which->kind;
  found->seed = which->seed;
}

static outcome run_and_verify(const examiner *by, const char *name, kiln_problem *problem,
                              const exercise *which) {
  kiln_plan *plan = NULL;
  TRY_KILN(kiln_plan_named(by->device, problem, NULL, name, &plan));
  outcome result = SUCCEEDED;
  if (!by->plan_only) {
    trial on;
    const trial_data data = {.kind = which->kind, .seed = which->seed};
    result = trial_create(by->device, problem, &data, &on);
    result = result == SUCCEEDED ? trial_run(&on, plan) : result;
    result = result == SUCCEEDED ? verify(&on) : result;
    trial_destroy(&on);
  }
  kiln_plan_destroy(plan);
  return result;
}

typedef struct refusal {
  const exercise *of;
  char *reason;
} refusal;

/* An empty problem shows too little of an instance. */
static bool has_work(const kiln_problem_info *info) {
  return info->inputs[0]->elements > 0 && info->outputs[0]->elements > 0;
}

static outcome offer_all(const examiner *by, const kiln_instance *instance, const suite *all,
                         finding *found, refusal *first) {
  bool worked = false;
  for (const exercise *which = all->exercises; which < all->exercises + all->count; which++) {
    kiln_problem *problem = NULL;
    note_problem(found, which, which->line);
    found->offered++;
    TRY_KILN(kiln_problem_parse(which->line, &problem));
    note_problem(found, which, kiln_problem_describe(problem)->line);
    const kiln_status status = kiln_supports(by->device, problem, NULL, instance);
    outcome result = SUCCEEDED;
    if (status == KILN_OK) {
      found->accepted++;
      worked |= has_work(kiln_problem_describe(problem));
      result = run_and_verify(by, all->of.name, problem, which);
    } else if (status != KILN_UNSUPPORTED) {
      result = from_kiln(status);
    } else if (!first->of) {
      *first = (refusal){which, format_text("%s", kiln_last_error())};
    }
    kiln_problem_destroy(problem);
    TRY(result);
  }
  if (!first->of || (found->accepted >= all->least && worked))
    return SUCCEEDED;
  found->skipped = strstr(first->reason, "built only for instruction sets above") != NULL;
  if (found->skipped)
    return SUCCEEDED;
  note_problem(found, first->of, first->of->line);
  return FAIL(
      FAILED,
      "it accepts %d of %d problems%s, and should accept %d or more. It refuses this one: %s",
      found->accepted, all->count, found->accepted > 0 && !worked ? ", all empty" : "", all->least,
      first->reason);
}

outcome examine(const examiner *by, const kiln_instance *instance, finding *found) {
  memset(found, 0, sizeof *found);
  suite all;
  refusal first = {0};
  outcome result = suite_make(kiln_instance_describe(instance), by->size, by->seed, &all);
  result = result == SUCCEEDED ? offer_all(by, instance, &all, found, &first) : result;
  free(first.reason);
  suite_free(&all);
  return result == SUCCEEDED ? SUCCEEDED : FAILED;
}
