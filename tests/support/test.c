#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_TESTS = 64, SKIPPED = 77 };

static struct test {
  const char *name;
  void (*body)(void);
} tests[MOST_TESTS];
static int test_count;
static const char *device_name = "cpu";
static kiln_device *device;

void add_test(const char *name, void (*body)(void)) {
  CHECK(test_count < MOST_TESTS);
  tests[test_count++] = (struct test){name, body};
}

void fail_at(const char *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "%s:%d: ", file, line);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  fflush(NULL);
  _exit(EXIT_FAILURE);
}

void skip(const char *why) {
  fprintf(stderr, "skipped: %s\n", why);
  _exit(SKIPPED);
}

void check_equal(const char *file, int line, const char *what, double got, double wanted) {
  if (got != wanted)
    fail_at(file, line, "%s is %.17g, not %.17g", what, got, wanted);
}

void check_text(const char *file, int line, const char *got, const char *wanted, bool whole) {
  if (!got || (whole ? strcmp(got, wanted) != 0 : !strstr(got, wanted)))
    fail_at(file, line, "\"%s\" %s \"%s\"", got ? got : "NULL", whole ? "is not" : "lacks", wanted);
}

kiln_device *test_device(void) {
  if (device)
    return device;
  const bool gpu = strcmp(device_name, "gpu") == 0;
  const kiln_status status = kiln_device_open(gpu ? "auto" : device_name, &device);
  if (status == KILN_NO_DEVICE && strncmp(device_name, "cpu/", strlen("cpu/")) == 0)
    skip(kiln_last_error());
  CHECK_OK(status);
  if (gpu && kiln_device_describe(device)->level)
    skip("there is no GPU of a built target");
  return device;
}

kiln_problem *problem_of(const char *format, ...) {
  char line[4096];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  kiln_problem *problem = NULL;
  CHECK_THAT(kiln_problem_parse(line, &problem) == KILN_OK, "%s: %s", line, kiln_last_error());
  return problem;
}

int64_t draw(int64_t least, int64_t most) {
  static uint64_t draws;
  return least + (int64_t)(mix(1, draws++) % ((uint64_t)(most - least) + 1));
}

void draw_permutation(int count, int64_t *order) {
  for (int i = 0; i < count; i++) {
    const int64_t other = draw(0, i);
    order[i] = other < i ? order[other] : i;
    order[other] = i;
  }
}

int main(int argc, char **argv) {
  CHECK_THAT(argc == 2 || argc == 3, "usage: %s TEST [DEVICE]", argv[0]);
  device_name = argc == 3 ? argv[2] : device_name;
  const struct test *test = tests;
  while (test < tests + test_count && strcmp(test->name, argv[1]) != 0)
    test++;
  CHECK_THAT(test < tests + test_count, "there is no test named %s", argv[1]);
  test->body();
  kiln_device_close(device);
  return EXIT_SUCCESS;
}
