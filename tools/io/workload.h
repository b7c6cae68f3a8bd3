/* A workload: one problem a line. */
#ifndef KILN_TOOLS_WORKLOAD_H
#define KILN_TOOLS_WORKLOAD_H

#include "io/job.h"

typedef struct workload {
  job **jobs;
  int count;
} workload;

/* Reads every line before anything runs, so that a bad one costs no time. "-" is standard input. */
outcome workload_read(const char *path, workload *read);
outcome workload_of_one(char *const *arguments, int count, workload *made);
void workload_free(workload *gone);

#endif
