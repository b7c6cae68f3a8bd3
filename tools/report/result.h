/* A benchmark's result as a table, or as the JSON object from which the reports are made. */
#ifndef KILN_TOOLS_RESULT_H
#define KILN_TOOLS_RESULT_H

#include "io/display.h"
#include "measure/benchmark.h"

json_t *result_object(const benchmark *of);
void result_show(const benchmark *of);

#endif
