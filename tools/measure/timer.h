/* Times plans on scratch tensors of random values, which cost almost nothing to set up. */
#ifndef KILN_TOOLS_TIMER_H
#define KILN_TOOLS_TIMER_H

#include "check/trial.h"

typedef struct timer {
  kiln_device *device;
  /* Copies of the tensors, which runs take in turn so as not to find them in the cache. */
  int set_count, next_set;
  kiln_args *sets; /* listed twice, so that a round may start at any of them */
  bool cached;     /* even all the copies fit in the cache */
  int block_count;
  void *blocks[MAX_TENSORS]; /* each holds one tensor's copies */
  void *workspace;
  size_t workspace_bytes;
} timer;

/* Destroy it whether or not this succeeds. */
outcome timer_create(kiln_device *device, const kiln_problem *problem, uint64_t seed, timer *made);
void timer_destroy(timer *gone);
/* The time of a single run: rough, and on a GPU a few microseconds too long. */
outcome timer_glance(timer *with, const kiln_plan *plan, double *microseconds);
/* The median time of one run, measured for about `budget_us`, given the plan's glance. */
outcome timer_measure(timer *with, const kiln_plan *plan, double glance_us, double budget_us,
                      double *microseconds);

static inline bool is_cpu(const kiln_device *device) {
  return kiln_device_describe(device)->level != NULL;
}

#endif
