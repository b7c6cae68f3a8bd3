/* The timing harness, which autotuning and the `kiln` command share. kiln.h has the rest of it. */
#ifndef KILN_RUNTIME_TIMER_H
#define KILN_RUNTIME_TIMER_H

#include "kiln/kiln.h"

typedef struct kiln_timer_limits {
  double rotated_bytes; /* of the copies that keep data out of the cache */
  double total_bytes;   /* with the workspace; more is KILN_OUT_OF_MEMORY */
} kiln_timer_limits;

/* As kiln_timer_create, which has no limits. */
kiln_status kiln_timer_create_within(kiln_device *device, kiln_problem *problem, uint64_t seed,
                                     kiln_timer_limits limits, kiln_timer **timer);

#endif
