#include "kiln/check/strings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

kiln_string kiln_format(const char *format, ...) {
  kiln_string made;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(made.text, sizeof made.text, format, arguments);
  va_end(arguments);
  return made;
}

void kiln_extend(kiln_string *to, const char *format, ...) {
  const size_t used = strlen(to->text);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(to->text + used, sizeof to->text - used, format, arguments);
  va_end(arguments);
}

kiln_string kiln_join(const int64_t *values, int count, char separator) {
  kiln_string all = {""};
  for (int i = 0; i < count; i++)
    kiln_extend(&all, "%.*s%" PRId64, i > 0, &separator, values[i]);
  return all;
}

kiln_string kiln_parameter(const kiln_instance_info *of, const char *key, int index) {
  const size_t length = strlen(key);
  const char *at = of->parameters;
  while (*at && (strncmp(at, key, length) != 0 || at[length] != '=')) {
    at += strcspn(at, " ");
    at += *at == ' ';
  }
  if (!*at)
    return (kiln_string){""};
  at += length + 1;
  const char *ends = *at >= '0' && *at <= '9' ? " ,x" : " ,";
  for (; index > 0 && at[strcspn(at, ends)] > ' '; index--)
    at += strcspn(at, ends) + 1;
  return kiln_format("%.*s", (int)strcspn(at, ends), at);
}

int64_t kiln_parameter_number(const kiln_instance_info *of, const char *key, int index,
                              int64_t otherwise) {
  const kiln_string found = kiln_parameter(of, key, index);
  return *found.text ? strtoll(found.text, NULL, 10) : otherwise;
}

bool kiln_parameter_is(const kiln_instance_info *of, const char *key, const char *value) {
  return strcmp(kiln_parameter(of, key, 0).text, value) == 0;
}
