/* A workload: the problems of a file, which is a list of problem lines or else a log. */
#ifndef KILN_TOOLS_WORKLOAD_H
#define KILN_TOOLS_WORKLOAD_H

#include "io/job.h"
#include "io/string_set.h"

enum { MOST_PROBLEMS = 1 << 20, MOST_LINE_MIB = 16 };

typedef struct workload_entry {
  const char *text; /* the problem's own line; or, if it has files, the line that names them */
  int line, repeats;
  bool has_files;
} workload_entry;

/* It keeps its problems as text, and only one of them as a job. */
typedef struct workload {
  workload_entry *entries;
  int count, capacity;
  int left_out;        /* lines of a log that ask for what Kiln cannot do */
  kiln_data_kind kind; /* these two are each job's */
  uint64_t seed;
  string_set texts;
  char *folder;
  job *current;
  int current_index;
} workload;

/* Reads every line before anything runs, so that a bad one costs no time. "-" is standard input.
 * With `distinct`, a problem's repeats are only counted. What it makes of a log's odd lines goes
 * to standard error. */
outcome workload_read(const char *path, bool distinct, workload *read);
outcome workload_of_one(char *const *arguments, int count, workload *made);
/* Parses a problem and reads its files. The job lasts until the next call. */
outcome workload_job(workload *from, int index, const job **one);
/* How a command ends that has done all of the workload's problems. */
outcome workload_verdict(const workload *done);
void workload_free(workload *gone);

/* What some editors put at the start of a text. */
char *past_byte_order_mark(char *line);

#endif
