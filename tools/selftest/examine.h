/* One instance's turn: it is offered its problems, and must get right those that it accepts. */
#ifndef KILN_TOOLS_EXAMINE_H
#define KILN_TOOLS_EXAMINE_H

#include "selftest/shelf.h"
#include "selftest/suite.h"

typedef struct examiner {
  kiln_device *device;
  suite_size size;
  uint64_t seed;
  bool plan_only; /* nothing runs */
  shelf common;   /* clear it before the device is closed */
} examiner;

/* Kept up to date before each step, so that it says where a process died. It has no pointers. */
typedef struct finding {
  _Atomic int offered;
  int accepted;
  bool skipped; /* it was built for instruction sets that this CPU lacks */
  /* The latest problem, or the one that a failure is about. */
  char line[8192];
  data_kind kind;
  uint64_t seed;
} finding;

/* Fails at the first wrong result, and if the instance accepts too few problems. */
outcome examine(examiner *by, const kiln_instance *instance, finding *found);

#endif
