#include "status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char failure[2048];

void set_failure(const char *format, ...) {
  char text[sizeof failure];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(failure, text, strlen(text) + 1);
}

const char *last_failure(void) {
  return failure;
}

void *or_exit(void *memory) {
  if (!memory) {
    fputs("kiln: out of memory\n", stderr);
    exit(FAILED);
  }
  return memory;
}

void *allocate(size_t count, size_t size) {
  return or_exit(calloc(count > 0 ? count : 1, size));
}

char *format_text(const char *format, ...) {
  char *text = NULL;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  return or_exit(length < 0 ? NULL : text);
}
