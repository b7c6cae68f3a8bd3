/* The device under test, as a child process found it. */
#ifndef KILN_TOOLS_SUBJECT_H
#define KILN_TOOLS_SUBJECT_H

#include "selftest/word.h"
#include "status.h"

typedef struct subject {
  bool plan_only; /* it is a target, and not a device */
  word name, target, model, level;
  int32_t units;
  int64_t cache_bytes;
  word runtime;    /* the file name of the GPU's library, or "" */
  word missing[2]; /* where "auto" fell back to the CPU: why each vendor's GPU was not used */
} subject;

/* One of `device` and `target` is NULL. */
outcome subject_find(const char *device, const char *target, int64_t timeout_s, subject *found);
/* Only for a child process. */
outcome subject_open(const subject *which, kiln_device **device);

#endif
