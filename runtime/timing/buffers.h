/* Copies of a problem's tensors, filled with random values, to time plans on. */
#ifndef KILN_RUNTIME_BUFFERS_H
#define KILN_RUNTIME_BUFFERS_H

#include "kiln/kiln.h"

typedef struct kiln_buffers {
  kiln_device *device;
  const kiln_problem *source;
  const kiln_problem_info *problem; /* its description */
  uint64_t seed;
  int set_count;
  kiln_args *sets; /* listed twice, so that a round through them may start at any */
  /* The inputs and then the outputs. Each allocation holds all the copies of one tensor. */
  void *allocations[KILN_MAX_INPUTS + KILN_MAX_OUTPUTS];
} kiln_buffers;

/* The memory that one copy of all the tensors takes. */
double kiln_buffers_set_bytes(const kiln_problem_info *problem);

/* The caller sets the fields up to `set_count`, and frees the buffers even if this fails. */
kiln_status kiln_buffers_allocate(kiln_buffers *buffers);
/* Refills the inputs that runs overwrite, whose values would drift to subnormals or infinity. */
kiln_status kiln_buffers_refresh(const kiln_buffers *buffers);
void kiln_buffers_free(kiln_buffers *buffers);

#endif
