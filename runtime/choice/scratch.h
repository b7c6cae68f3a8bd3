/* Stand-ins for a problem's tensors, to time plans on. */
#ifndef KILN_RUNTIME_SCRATCH_H
#define KILN_RUNTIME_SCRATCH_H

#include "kiln/kiln.h"

typedef struct kiln_scratch {
  kiln_device *device;
  const kiln_problem *problem;
  void *workspace; /* it starts the one allocation */
  kiln_args *sets; /* enough that a run finds none of its data in the cache */
  int set_count;
  /* The inputs and then the outputs: where each one's copies start, and their size in all. */
  struct kiln_region {
    char *start;
    size_t bytes;
  } regions[KILN_MAX_INPUTS + KILN_MAX_OUTPUTS];
} kiln_scratch;

/* Call kiln_scratch_free even if it fails. */
kiln_status kiln_scratch_create(kiln_device *device, const kiln_problem *problem,
                                size_t workspace_bytes, kiln_scratch *scratch);
/* Refills the inputs that runs overwrite, whose values would drift to subnormals or infinity. */
kiln_status kiln_scratch_refresh(const kiln_scratch *scratch);
void kiln_scratch_free(kiln_scratch *scratch);

#endif
