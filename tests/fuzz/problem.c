/* A line is refused with a cause, or it prints as itself and every target can plan it. */
#include <math.h>

#include "fuzz/fuzz.h"

enum { MOST_TARGETS = 8, MOST_CANDIDATES = 64 };

static void check_printed(const kiln_problem_info *info) {
  kiln_problem *again = NULL;
  HOLDS(kiln_problem_parse(info->line, &again) == KILN_OK);
  HOLDS(strcmp(kiln_problem_describe(again)->line, info->line) == 0);
  kiln_problem_destroy(again);
  HOLDS(kiln_problem_parse(info->key, &again) == KILN_OK);
  HOLDS(strcmp(kiln_problem_describe(again)->key, info->key) == 0);
  kiln_problem_destroy(again);
}

static void check_plans(kiln_device *device, kiln_problem *problem) {
  kiln_candidate ranked[MOST_CANDIDATES];
  size_t count = 0;
  HOLDS(kiln_rank(device, problem, NULL, ranked, MOST_CANDIDATES, &count) == KILN_OK && count > 0);
  for (size_t i = 0; i < count && i < MOST_CANDIDATES; i++) {
    kiln_plan *plan = NULL;
    const char *name = kiln_instance_describe(ranked[i].instance)->name;
    HOLDS(isfinite(ranked[i].estimate_us) && ranked[i].estimate_us >= 0);
    HOLDS(kiln_plan_named(device, problem, NULL, name, &plan) == KILN_OK);
    HOLDS(kiln_plan_describe(plan)->workspace_bytes <= PTRDIFF_MAX);
    kiln_plan_destroy(plan);
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static kiln_device *devices[MOST_TARGETS];
  char *line = text_of(data, size);
  kiln_problem *problem = NULL;
  const kiln_status status = kiln_problem_parse(line, &problem);
  free(line);
  HOLDS(status == KILN_OK || (status == KILN_INVALID && !problem && *kiln_last_error()));
  if (status != KILN_OK)
    return 0;
  check_printed(kiln_problem_describe(problem));
  for (size_t t = 0; t < MOST_TARGETS && kiln_target_at(t); t++) {
    HOLDS(devices[t] || kiln_device_open_target(kiln_target_at(t), &devices[t]) == KILN_OK);
    check_plans(devices[t], problem);
  }
  kiln_problem_destroy(problem);
  return 0;
}
