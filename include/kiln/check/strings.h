/* Short texts that are passed by value: the parts of a problem's line, and parameters' values. */
#ifndef KILN_CHECK_STRINGS_H
#define KILN_CHECK_STRINGS_H

#include "kiln/kiln.h"

typedef struct kiln_string {
  char text[2048];
} kiln_string;

__attribute__((format(printf, 1, 2))) kiln_string kiln_format(const char *format, ...);
__attribute__((format(printf, 2, 3))) void kiln_extend(kiln_string *to, const char *format, ...);
kiln_string kiln_join(const int64_t *values, int count, char separator);

/* Item `index` of a list or a tile among an instance's parameters, or "" without the key. A single
 * value serves for every index. */
kiln_string kiln_parameter(const kiln_instance_info *of, const char *key, int index);
int64_t kiln_parameter_number(const kiln_instance_info *of, const char *key, int index,
                              int64_t otherwise);
bool kiln_parameter_is(const kiln_instance_info *of, const char *key, const char *value);

#endif
