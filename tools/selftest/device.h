/* The device under test, as a child process found it. */
#ifndef KILN_TOOLS_SELFTEST_DEVICE_H
#define KILN_TOOLS_SELFTEST_DEVICE_H

#include "kiln/check/strings.h"
#include "status.h"

typedef struct device_under_test {
  bool plan_only; /* it is a target, and not a device */
  kiln_string name, target, model, level;
  int32_t units;
  int64_t cache_bytes;
  kiln_string runtime; /* the file name of the GPU's library, or "" */
  kiln_string
      missing[2]; /* where "auto" fell back to the CPU: why each vendor's GPU was not used */
} device_under_test;

/* One of `device` and `target` is NULL. */
outcome device_under_test_find(const char *device, const char *target, int64_t timeout_s,
                               device_under_test *found);
/* Only for a child process. */
outcome device_under_test_open(const device_under_test *which, kiln_device **device);

#endif
