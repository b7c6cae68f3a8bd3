/* A problem as the command takes it: a line whose tensors may be .npy files. */
#ifndef KILN_TOOLS_JOB_H
#define KILN_TOOLS_JOB_H

#include "check/trial.h"

typedef struct job {
  kiln_problem *problem;
  trial_data data;
  int file_count;
  struct job_file {
    char *key;
    npy_array array;
  } files[MAX_TENSORS];
} job;

/* Each argument is one or more words. Relative paths start from `folder`, or with NULL from the
 * current one. Free the job whether or not this succeeds. */
outcome job_parse(char *const *arguments, int count, const char *folder, job *parsed);
void job_free(job *gone);

#endif
