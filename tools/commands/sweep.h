/* What `profile` and `tune` share: a contest for each problem of a workload, and the reports. */
#ifndef KILN_TOOLS_SWEEP_H
#define KILN_TOOLS_SWEEP_H

#include "commands/command.h"
#include "measure/contest.h"

#define SWEEP_OPTIONS                                                                              \
  (TAKES(DEVICE) | TAKES(FILE) | TAKES(SEED) | TAKES(TOP) | TAKES(SKIP_ESTIMATE) |                 \
   TAKES(SKIP_SLOW) | TAKES(BUDGET) | TAKES(ROUNDS) | TAKES(CSV))

typedef struct sweep {
  const invocation *call;
  contest_rules rules; /* the command's own, which the options then change */
  outcome (*conclude)(struct sweep *self, const contest *held);
  int concluded;
} sweep;

outcome sweep_run(sweep *whole);

#endif
