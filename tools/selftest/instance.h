/* Tests one instance: it is offered its problems, and must get right those that it accepts. */
#ifndef KILN_TOOLS_SELFTEST_INSTANCE_H
#define KILN_TOOLS_SELFTEST_INSTANCE_H

#include "selftest/suite.h"
#include "selftest/trial_cache.h"

typedef struct tester {
  kiln_device *device;
  kiln_suite_size size;
  uint64_t seed;
  bool plan_only;     /* nothing runs */
  trial_cache common; /* clear it before the device is closed */
} tester;

/* Kept up to date before each step, so that it says where a process died. It has no pointers. */
typedef struct test_status {
  _Atomic int offered;
  int accepted;
  bool skipped; /* it was built for instruction sets that this CPU lacks */
  /* The latest problem, or the one that a failure is about. */
  char line[8192];
  kiln_data_kind kind;
  uint64_t seed;
} test_status;

/* Fails at the first wrong result, and if the instance accepts too few problems. */
outcome test_instance(tester *by, const kiln_instance *instance, test_status *found);

#endif
