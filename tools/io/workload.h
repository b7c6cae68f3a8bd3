/* A workload: the problems of a file, which is a list of problem lines or else a log. */
#ifndef KILN_TOOLS_WORKLOAD_H
#define KILN_TOOLS_WORKLOAD_H

#include "io/job.h"

typedef struct workload {
  job **jobs;
  int count, capacity;
  int left_out; /* lines of a log that ask for what Kiln cannot do */
} workload;

/* Reads every line before anything runs, so that a bad one costs no time. "-" is standard input.
 * With `distinct`, a problem's repeats are only counted. What it makes of a log's odd lines goes
 * to standard error. */
outcome workload_read(const char *path, bool distinct, workload *read);
outcome workload_of_one(char *const *arguments, int count, workload *made);
/* How a command ends that has done all of the workload's problems. */
outcome workload_verdict(const workload *done);
void workload_free(workload *gone);

/* What some editors put at the start of a text. */
char *past_byte_order_mark(char *line);

#endif
