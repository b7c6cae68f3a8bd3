/* A test run's results as text, for the terminal and for the report, and as JSON. */
#ifndef KILN_TOOLS_SELFTEST_REPORT_H
#define KILN_TOOLS_SELFTEST_REPORT_H

#include "io/display.h"
#include "selftest/test_run.h"

void write_device(FILE *to, const device_under_test *on);
void write_failure(FILE *to, const test_run *whole, const entry *one);
/* By algorithm, and in all. */
void write_counts(FILE *to, const test_run *whole);
/* `selection` says which instances were asked for. */
outcome save_report(const char *path, const test_run *whole, const char *selection);

json_t *entry_object(const test_run *whole, const entry *one);

#endif
