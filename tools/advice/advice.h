/* Why no tuned instance does a whole problem, and what would change that. It is found by asking the
 * registry about nearby problems, so it needs to know nothing of the op. */
#ifndef KILN_TOOLS_ADVICE_H
#define KILN_TOOLS_ADVICE_H

#include "status.h"

enum { MOST_ENTRIES = 2 };

/* All of it is empty where a good tuned instance does the whole problem already. */
typedef struct advice {
  char *reason;
  char *remedy; /* a change to the problem, where no entry would help; or NULL */
  int entry_count;
  char *entries[MOST_ENTRIES]; /* for a spec's `instances`, each as one YAML map */
} advice;

advice advise(const kiln_device *device, const kiln_problem *problem);
void advice_free(advice *gone);

#endif
