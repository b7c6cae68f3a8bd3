/* Short texts that are passed by value: the parts of a problem's line, and parameters' values. */
#ifndef KILN_TOOLS_WORD_H
#define KILN_TOOLS_WORD_H

#include "kiln/kiln.h"

typedef struct word {
  char text[256];
} word;

__attribute__((format(printf, 1, 2))) word word_of(const char *format, ...);
word joined(const int64_t *values, int count, char separator);

/* Item `index` of a list or a tile among an instance's parameters, or "" without the key. A single
 * value serves for every index. */
word parameter(const kiln_instance_info *of, const char *key, int index);
int64_t number(const kiln_instance_info *of, const char *key, int index, int64_t otherwise);
bool has(const kiln_instance_info *of, const char *key, const char *value);

#endif
