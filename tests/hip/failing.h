/* Makes each of a job's HIP calls fail in turn. */
#ifndef KILN_TESTS_HIP_FAILING_H
#define KILN_TESTS_HIP_FAILING_H

#include "hip/jobs.h"

typedef struct step {
  outcome (*take)(job *it);
  const char *absorbs; /* the functions whose failure it need not report, or NULL */
} step;

/* Kiln estimates without a device's attributes, and has no use for a failure to release. */
#define OPEN_STEP {job_open, "hipDeviceGetAttribute"}
#define TIMER_RELEASES "hipEventDestroy hipStreamDestroy hipGraphDestroy hipGraphExecDestroy"

/* Takes the steps and closes the job, once for each call that this makes. The step that meets the
 * failure must report it, and must succeed when it is taken again. Nothing may be left on the
 * host or the device. */
void fail_each_call(job *it, const step *steps, int count);
/* Whether fail_each_call has made this function fail. */
bool has_failed(const char *function);

#endif
