/* A stand-in for libamdhip64, which the unchanged library opens. docs/amd.md lists its rules. Its
 * functions and numbers are declared by HIP's own header. These are what a test may do besides. */
#ifndef KILN_TESTS_HIP_CONTROLS_H
#define KILN_TESTS_HIP_CONTROLS_H

#include <hip/hip_runtime_api.h>
#include <stdbool.h>

typedef struct stand_in_gpu {
  const char *processor, *features, *name;
  int wave;
} stand_in_gpu;

/* A gfx942 and a gfx1100. A test may change them before it starts. */
enum { STAND_IN_GPUS = 2 };
extern stand_in_gpu stand_in_gpus[STAND_IN_GPUS];

typedef struct stand_in_tally {
  int calls;
  int kernels_run;
  int rules_broken; /* whether or not the caller looked at the error */
  int objects;      /* live allocations, modules, streams, events and graphs */
} stand_in_tally;

stand_in_tally stand_in_count(void);

/* Makes one call fail, after so many others; with -1, none. hipMalloc then has no memory. A call
 * that frees or destroys still does so, as when it reports an earlier fault. */
void stand_in_fail_after(int calls);
/* The function that has failed so, or NULL. */
const char *stand_in_failed(void);

#endif
