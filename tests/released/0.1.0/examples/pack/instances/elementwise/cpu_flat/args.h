/* What plan.c hands to kernel.c. */
#ifndef FLAT_ARGS_H
#define FLAT_ARGS_H

#include "kiln/kiln.h"

typedef struct flat_args {
  int64_t count;
  const float *inputs[KILN_MAX_INPUTS];
  float *outputs[KILN_MAX_OUTPUTS];
  float scalars[KILN_MAX_SCALARS];
} flat_args;

#endif
