/* Elements in host memory, to and from float64. It shares no code with the kernels. */
#ifndef KILN_CHECK_VALUES_H
#define KILN_CHECK_VALUES_H

#include "kiln/kiln.h"

double kiln_read_value(kiln_type type, const void *array, int64_t at);
/* Rounds to nearest even. An integer saturates, and takes NaN as 0. */
void kiln_write_value(kiln_type type, void *array, int64_t at, double value);
double kiln_round_to_type(kiln_type type, double value);

#endif
