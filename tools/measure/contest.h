/* Measures the instances that support a problem against each other, for `profile` and `tune`. */
#ifndef KILN_TOOLS_CONTEST_H
#define KILN_TOOLS_CONTEST_H

#include "io/job.h"

typedef struct contest_rules {
  kiln_options options; /* for the pick */
  int64_t top;          /* only this many, by rank */
  /* How many times the best time so far an estimate, or a glance, may be. 0 sets no limit. */
  double estimate_limit, glance_limit;
  bool verify;
  double budget_us; /* for each timing; 0 is what suits the device */
  int64_t rounds;   /* of the final, in which the leaders are timed again by turns */
} contest_rules;

/* In the order in which they are shown. */
typedef enum fate { TIMED, SKIPPED_SLOW, SKIPPED_ESTIMATE, FAULTY } fate;

typedef struct entrant {
  const kiln_instance *instance;
  const char *name;
  size_t rank; /* 0 is the registry's pick; the others follow by estimate */
  fate fate;
  bool verified;
  double estimate_us, glance_us, time_us; /* a time that was not taken is 0 */
  char *fault;
} entrant;

typedef struct contest {
  kiln_device *device;
  kiln_problem *problem;
  kiln_choice choice;
  entrant *entrants; /* fastest first */
  size_t count, supporting, faults;
  const entrant *pick, *winner; /* there is no winner if all are faulty */
} contest;

/* A faulty instance fails no contest. Free it whether or not this succeeds. */
outcome contest_hold(kiln_device *device, const job *one, const contest_rules *rules,
                     contest *held);
void contest_free(contest *gone);

/* Every supporting instance, best first. Free the result. */
outcome rank_all(const kiln_device *device, const kiln_problem *problem, kiln_candidate **ranked,
                 size_t *count);

#endif
