/* The instances that refuse a problem, and their reasons grouped by cause. */
#ifndef KILN_TOOLS_REFUSALS_H
#define KILN_TOOLS_REFUSALS_H

#include "status.h"

typedef struct refusal {
  const kiln_instance_info *instance;
  char *reason;
} refusal;

/* Refusals whose reasons differ only in their numbers. */
typedef struct cause {
  const refusal *first;
  int count;
} cause;

typedef struct refusals {
  refusal *all; /* in order of name */
  int count;
  cause *causes; /* the commonest first */
  int cause_count;
  int other_functions; /* instances that fuse one; no cause counts them */
} refusals;

/* Of the problem's own op, and of any other op that has an instance among the `ranked`. */
refusals refusals_of(const kiln_device *device, const kiln_problem *problem,
                     const kiln_candidate *ranked, size_t ranked_count);
void refusals_free(refusals *gone);

#endif
