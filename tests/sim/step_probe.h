/* What step_probe.c and its test share. */
#ifndef KILN_TESTS_SIM_STEP_PROBE_H
#define KILN_TESTS_SIM_STEP_PROBE_H

#include "sim/sim.h"

enum { PROBE_SIDE = 16, PROBE_K = 128 };

typedef struct step_args {
  const char *tiles; /* a's and then b's */
  bool along_k;
  bool gathers_a; /* by kiln_mma_fragment_coord, which must agree with how b is loaded */
  double *d;
} step_args;

typedef struct step {
  const char *family;
  kiln_type type;
  const sim_kernel *kernel;
} step;

void add_step(step one);

#endif
