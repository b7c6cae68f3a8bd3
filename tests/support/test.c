#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SKIPPED = 77 };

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

bool is_sanitized(void) {
#ifdef __clang__
  return __has_feature(address_sanitizer);
#else
  return false;
#endif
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

kiln_random *test_random(void) {
  static kiln_random only = {.seed = 1};
  return &only;
}

int64_t draw(int64_t least, int64_t most) {
  return kiln_random_between(test_random(), least, most);
}

void draw_permutation(int count, int64_t *order) {
  kiln_random_permutation(test_random(), count, order);
}

void check_printed(const char *given, const char *wanted) {
  kiln_problem *problem = problem_of("%s", given), *again = problem_of("%s", wanted);
  CHECK_TEXT(kiln_problem_describe(problem)->line, wanted);
  CHECK_TEXT(kiln_problem_describe(again)->line, wanted);
  kiln_problem_destroy(problem);
  kiln_problem_destroy(again);
}

int op_count(void) {
  int count = 0;
  while (kiln_op_at((size_t)count))
    count++;
  return count;
}

const char *example_of(int op) {
  return kiln_op_at((size_t)op)->examples[0];
}
