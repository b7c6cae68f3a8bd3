/* The files that --csv and --html ask for, and the results that are kept for them. */
#ifndef KILN_TOOLS_REPORTS_H
#define KILN_TOOLS_REPORTS_H

#include <jansson.h>

#include "status.h"

typedef struct reports {
  char *csv; /* a path, or NULL */
  json_t *results;
} reports;

/* Checks that the files can be written. Finish it whether or not this succeeds. */
outcome reports_start(const char *csv, reports *started);
void reports_add(reports *to, json_t *result);
/* Writes the files, unless there is no result to put in place of older ones. */
outcome reports_finish(reports *done);

#endif
