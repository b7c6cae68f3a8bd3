/* What `profile` and `tune` share: a benchmark for each problem of a workload, and the reports. */
#ifndef KILN_TOOLS_SWEEP_H
#define KILN_TOOLS_SWEEP_H

#include "commands/command.h"
#include "measure/benchmark.h"

#define SWEEP_OPTIONS                                                                              \
  (TAKES(DEVICE) | TAKES(FILE) | TAKES(SEED) | TAKES(TOP) | TAKES(SKIP_ESTIMATE) |                 \
   TAKES(SKIP_SLOW) | TAKES(BUDGET) | TAKES(ROUNDS) | TAKES(SHARD) | TAKES(CSV) | TAKES(HTML))

typedef struct sweep {
  const invocation *call;
  benchmark_rules rules; /* the command's own, which the options then change */
  /* The command's steps, of which the first three may be NULL. A failure in one ends the sweep. */
  outcome (*begin)(struct sweep *self);
  bool (*is_done)(struct sweep *self, const job *one);
  outcome (*prepare)(struct sweep *self); /* before anything is measured */
  outcome (*conclude)(struct sweep *self, const benchmark *done);

  kiln_device *device;
  int place, count; /* of the current problem, among this shard's */
  int measured;
} sweep;

outcome sweep_run(sweep *whole);

#endif
