#include "commands/sweep.h"
#include "report/result.h"

static outcome show(sweep *whole, const benchmark *done) {
  if (whole->call->option[OPTION_JSON])
    return SUCCEEDED;
  if (whole->measured > 0)
    putchar('\n');
  result_show(done);
  return SUCCEEDED;
}

static outcome run(const invocation *call) {
  return sweep_run(&(sweep){.call = call, .rules = {.top = INT64_MAX}, .conclude = show});
}

const command profile_command = {
    .name = "profile",
    .arguments = "PROBLEM",
    .summary = "Verify and time every supporting instance; * marks the registry's pick",
    .example = "-f workloads/permute_cpu.txt",
    .options = SWEEP_OPTIONS | TAKES(NO_VERIFY) | TAKES(TIME_TOP) | TAKES(NONDETERMINISTIC),
    .run = run,
};
