/* What the libFuzzer targets share. A broken property aborts, so that the input is kept. */
#ifndef KILN_TESTS_FUZZ_H
#define KILN_TESTS_FUZZ_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "status.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define HOLDS(condition)                                                                           \
  ((condition) ? (void)0                                                                           \
               : (printf("%s:%d: %s: %s\n", __FILE__, __LINE__, #condition, kiln_last_error()),    \
                  fflush(stdout), abort()))

static inline char *text_of(const uint8_t *data, size_t size) {
  return memcpy(allocate(size + 1, 1), data, size);
}

/* The path of a file in memory that holds the input, until the next call. */
static inline const char *file_of(const uint8_t *data, size_t size) {
  static int file = -1;
  static char path[32];
  if (file < 0) {
    file = memfd_create("input", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  }
  HOLDS(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
  return path;
}

#endif
