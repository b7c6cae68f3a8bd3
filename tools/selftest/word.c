#include "selftest/word.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

word word_of(const char *format, ...) {
  word made;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(made.text, sizeof made.text, format, arguments);
  va_end(arguments);
  return made;
}

word joined(const int64_t *values, int count, char separator) {
  word all = {""};
  for (int i = 0; i < count; i++)
    all = word_of("%s%.*s%" PRId64, all.text, i > 0, &separator, values[i]);
  return all;
}

word parameter(const kiln_instance_info *of, const char *key, int index) {
  const size_t length = strlen(key);
  const char *at = of->parameters;
  while (*at && (strncmp(at, key, length) != 0 || at[length] != '=')) {
    at += strcspn(at, " ");
    at += *at == ' ';
  }
  if (!*at)
    return (word){""};
  at += length + 1;
  const char *ends = *at >= '0' && *at <= '9' ? " ,x" : " ,";
  for (; index > 0 && at[strcspn(at, ends)] > ' '; index--)
    at += strcspn(at, ends) + 1;
  return word_of("%.*s", (int)strcspn(at, ends), at);
}

int64_t number(const kiln_instance_info *of, const char *key, int index, int64_t otherwise) {
  const word found = parameter(of, key, index);
  return *found.text ? strtoll(found.text, NULL, 10) : otherwise;
}

bool has(const kiln_instance_info *of, const char *key, const char *value) {
  return strcmp(parameter(of, key, 0).text, value) == 0;
}
