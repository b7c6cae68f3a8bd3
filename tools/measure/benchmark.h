/* Measures the instances that support a problem against each other, for `profile` and `tune`. */
#ifndef KILN_TOOLS_BENCHMARK_H
#define KILN_TOOLS_BENCHMARK_H

#include "io/job.h"

typedef struct benchmark_rules {
  kiln_options options;
  int64_t top; /* only this many, by rank */
  /* How many times the best time so far an estimate, or a single run, may be. 0 sets no limit. */
  double estimate_limit, once_limit;
  bool verify;
  double budget_us; /* for each timing; 0 is what suits the device */
  int64_t rounds;   /* in which the leaders are timed again by turns */
} benchmark_rules;

/* In the order in which they are shown. */
typedef enum candidate_state { TIMED, SKIPPED_SLOW, SKIPPED_ESTIMATE, FAULTY } candidate_state;

typedef struct candidate {
  const kiln_instance *instance;
  const char *name;
  size_t rank; /* 0 is the registry's pick; the others follow by estimate */
  candidate_state state;
  bool verified;
  double estimate_us, once_us, time_us; /* a time that was not taken is 0 */
  char *fault;
} candidate;

typedef struct benchmark {
  kiln_device *device;
  kiln_problem *problem;
  kiln_options options;
  kiln_choice choice;
  candidate *candidates; /* fastest first */
  size_t count, supporting, faults;
  const candidate *pick, *winner; /* there is no winner if all are faulty */
} benchmark;

/* A faulty instance fails no benchmark. Free it whether or not this succeeds. */
outcome benchmark_run(kiln_device *device, const job *one, const benchmark_rules *rules,
                      benchmark *done);
void benchmark_free(benchmark *gone);

/* Every supporting instance, best first. Free the result. */
outcome rank_all(const kiln_device *device, const kiln_problem *problem,
                 const kiln_options *options, kiln_candidate **ranked, size_t *count);

static inline bool is_cpu(const kiln_device *device) {
  return kiln_device_describe(device)->level != NULL;
}

#endif
