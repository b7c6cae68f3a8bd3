/* The problems for one instance, made from its own parameters. docs/selftest.md describes them. */
#ifndef KILN_TOOLS_SUITE_H
#define KILN_TOOLS_SUITE_H

#include "check/trial.h"
#include "selftest/dice.h"

typedef enum suite_size {
  SUITE_SMALL, /* for a simulator or a sanitizer: the same kinds of problem, fewer and smaller */
  SUITE_FULL,
  SUITE_WIDE /* also several tiles for each multiprocessor of a large GPU */
} suite_size;

typedef struct exercise {
  char *line;
  data_kind kind;
  uint64_t seed;
  bool common; /* other instances get the same line and data */
} exercise;

typedef struct suite {
  int count;
  exercise *exercises;
  int least; /* that the instance must accept */

  /* For the makers. */
  kiln_instance_info of;
  const kiln_problem_info *function; /* the instance's, as an elementwise problem */
  suite_size size;
  uint64_t seed;
  dice dice; /* the instance's own */
} suite;

suite_size suite_size_for(const kiln_device_info *device);
/* The same arguments give the same problems and data. Free it whether or not this succeeds. */
outcome suite_make(const kiln_instance_info *of, suite_size size, uint64_t seed, suite *made);
void suite_free(suite *gone);

#endif
