/* Results as CSV: a row for each instance of each problem. */
#ifndef KILN_TOOLS_CSV_H
#define KILN_TOOLS_CSV_H

#include <jansson.h>

void csv_write(FILE *file, const json_t *results);

#endif
