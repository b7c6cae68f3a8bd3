/* The trials of problems that many instances get. The first result is held to the reference, and
 * the later ones are compared with it on the device. */
#ifndef KILN_TOOLS_SELFTEST_TRIAL_CACHE_H
#define KILN_TOOLS_SELFTEST_TRIAL_CACHE_H

#include "check/trial.h"

/* Instances come in order of name, so those of one type and layout are near each other. */
enum { CACHED_TRIALS = 8 };

/* Zeroed, it is empty. */
typedef struct trial_cache {
  struct slot {
    kiln_problem *problem; /* NULL if it is free */
    trial on;
    int64_t last_use;
  } slots[CACHED_TRIALS];
  int64_t uses;
} trial_cache;

/* Finds a line's trial, or makes it in place of the least recently used. The device, and a line's
 * data, must be the same in every call. */
outcome trial_cache_get(trial_cache *from, kiln_device *device, const char *line,
                        const trial_data *data, trial **taken);
void trial_cache_clear(trial_cache *all);

#endif
