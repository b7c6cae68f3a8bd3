/* What the tests of tuning files and of choices share. */
#ifndef KILN_TESTS_TUNED_H
#define KILN_TESTS_TUNED_H

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/test.h"

static char folder[] = "tuning_XXXXXX";

static inline int remove_one(const char *path, const struct stat *about, int kind, struct FTW *at) {
  (void)about, (void)kind, (void)at;
  return remove(path);
}

static inline void leave_folder(void) {
  CHECK(chdir("..") == 0 && nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

/* Moves to a new folder, which only a failed test leaves behind. */
static inline void enter_folder(void) {
  CHECK(mkdtemp(folder) && chdir(folder) == 0 && atexit(leave_folder) == 0);
}

__attribute__((format(printf, 2, 3))) static inline void write_file(const char *path,
                                                                    const char *format, ...) {
  FILE *file = fopen(path, "w");
  CHECK(file);
  va_list arguments;
  va_start(arguments, format);
  vfprintf(file, format, arguments);
  va_end(arguments);
  CHECK(fclose(file) == 0);
}

/* It lasts until the next call. */
static inline const char *file_text(const char *path) {
  static char text[8192];
  FILE *file = fopen(path, "r");
  CHECK(file);
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  return text;
}

static inline kiln_record record_for(const kiln_device *device, const char *problem,
                                     const char *instance, double time_us) {
  const kiln_device_info *info = kiln_device_describe(device);
  return (kiln_record){.model = info->model,
                       .target = info->target,
                       .level = info->level,
                       .problem = problem,
                       .instance = instance,
                       .time_us = time_us};
}

static inline void add_record(const char *path, kiln_record record) {
  kiln_tuning *tuning = NULL;
  CHECK_OK(kiln_tuning_open(path, true, &tuning));
  CHECK_OK(kiln_tuning_add(tuning, &record, 1));
  kiln_tuning_close(tuning);
}

static inline size_t count_records(const char *path) {
  kiln_tuning *tuning = NULL;
  CHECK_OK(kiln_tuning_open(path, false, &tuning));
  size_t count = 0;
  while (kiln_tuning_at(tuning, count))
    count++;
  kiln_tuning_close(tuning);
  return count;
}

#endif
