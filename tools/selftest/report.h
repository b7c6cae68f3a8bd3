/* A campaign's results as text, for the terminal and for the report, and as JSON. */
#ifndef KILN_TOOLS_SELFTEST_REPORT_H
#define KILN_TOOLS_SELFTEST_REPORT_H

#include "io/display.h"
#include "selftest/campaign.h"

void write_subject(FILE *to, const subject *on);
void write_failure(FILE *to, const campaign *whole, const entry *one);
/* By algorithm, and in all. */
void write_counts(FILE *to, const campaign *whole);
/* `selection` says which instances were asked for. */
outcome save_report(const char *path, const campaign *whole, const char *selection);

json_t *entry_object(const campaign *whole, const entry *one);

#endif
