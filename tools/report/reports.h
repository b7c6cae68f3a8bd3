/* The files that --csv and --html ask for, and the results that are kept for them. */
#ifndef KILN_TOOLS_REPORTS_H
#define KILN_TOOLS_REPORTS_H

#include <jansson.h>

#include "status.h"

enum { REPORT_CSV, REPORT_HTML, REPORT_KINDS };

typedef struct reports {
  char *paths[REPORT_KINDS]; /* NULL where none was asked for */
  json_t *results;
} reports;

/* Checks that the files can be written. A `tag` goes before each name's extension. Finish it
 * whether or not this succeeds. */
outcome reports_start(const char *csv, const char *html, const char *tag, reports *started);
/* Fails if a report would replace this file, which may be NULL. */
outcome reports_spare(const reports *planned, const char *path);
void reports_add(reports *to, json_t *result);
/* Writes the files, unless there is no result to put in place of older ones. */
outcome reports_finish(reports *done);

#endif
