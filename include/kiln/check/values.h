/* Elements in host memory, worked out from the type table. It shares no code with the kernels. */
#ifndef KILN_CHECK_VALUES_H
#define KILN_CHECK_VALUES_H

#include "kiln/kiln.h"

/* Room for one element of any type. */
typedef union kiln_any_element {
  uint64_t u64;
  uint32_t u32;
  uint16_t u16;
  double f64;
  float f32;
} kiln_any_element;

/* Exact, but for an i64 past 2^53. */
double kiln_read_value(kiln_type type, const void *array, int64_t at);
/* For an integer type. */
int64_t kiln_read_integer(kiln_type type, const void *array, int64_t at);

/* Each rounds once to any type, as docs/types.md says, and tells whether the value was within the
 * type's range. */
bool kiln_write_value(kiln_type type, void *array, int64_t at, double value);
bool kiln_write_integer(kiln_type type, void *array, int64_t at, int64_t value);
bool kiln_write_magnitude(kiln_type type, void *array, int64_t at, bool negative,
                          uint64_t magnitude);
/* Takes the element's bits from the low end of `code`. */
void kiln_write_code(kiln_type type, void *array, int64_t at, uint64_t code);

double kiln_round_to_type(kiln_type type, double value);
/* NaN is the same as NaN. */
bool kiln_same_value(kiln_type type, const void *array, int64_t at, const kiln_any_element *other);

#endif
