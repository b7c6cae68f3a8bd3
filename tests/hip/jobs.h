/* One small problem of each op, and its way through the public API on one of the stand-in's GPUs.
 */
#ifndef KILN_TESTS_HIP_JOBS_H
#define KILN_TESTS_HIP_JOBS_H

#include "check/verify.h"
#include "hip/checks.h"

typedef struct job {
  int gpu;
  kiln_problem *problem;
  const char *instance; /* of several launches, if any is; NULL leaves the choice to Kiln */
  kiln_device *device;
  kiln_plan *plan;
  trial data;
} job;

/* Neither calls HIP. */
job job_for(int op, int gpu);
void job_forget(job *it);

/* The steps, in order. One that fails may be tried again. */
outcome job_open(job *it);
outcome job_allocate(job *it);
outcome job_plan(job *it);
outcome job_run(job *it);
outcome job_verify(job *it);
outcome job_time(job *it);

/* All the steps up to job_verify. */
void job_start(job *it);
/* Undoes them. */
void job_close(job *it);
void *job_workspace(const job *it);
/* Puts the device's memory back as it was before the run. */
void job_poison(job *it);

#endif
