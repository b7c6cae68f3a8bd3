/* A test program is run as PROGRAM TEST[/OP] [DEVICE]. CMake finds each TEST and registers it. */
#ifndef KILN_TESTS_TEST_H
#define KILN_TESTS_TEST_H

#include <string.h>

#include "kiln/check/random.h"
#include "status.h"

void add_test(const char *name, void (*body)(void));

#define TEST(name)                                                                                 \
  static void name(void);                                                                          \
  __attribute__((constructor)) static void add_##name(void) {                                      \
    add_test(#name, name);                                                                         \
  }                                                                                                \
  static void name(void)

/* A test that CMake registers once for each op. Its body has the op's name as `op`. */
#define OP_TEST(name)                                                                              \
  static void name##_of(const char *op);                                                           \
  TEST(name) {                                                                                     \
    name##_of(test_op());                                                                          \
  }                                                                                                \
  static void name##_of(const char *op)
const char *test_op(void);

/* Both end the program. Only a missing GPU, instruction set or folder of outside cases may skip. */
__attribute__((format(printf, 3, 4), noreturn)) void fail_at(const char *file, int line,
                                                             const char *format, ...);
__attribute__((noreturn)) void skip(const char *why);

#define CHECK_THAT(condition, ...)                                                                 \
  ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))
#define CHECK(condition) CHECK_THAT(condition, "%s", #condition)
#define CHECK_OK(call) CHECK_THAT((call) == KILN_OK, "%s: %s", #call, kiln_last_error())
#define CHECK_SUCCEEDS(call) CHECK_THAT((call) == SUCCEEDED, "%s: %s", #call, last_failure())
#define CHECK_EQUAL(got, wanted)                                                                   \
  check_equal(__FILE__, __LINE__, #got, (double)(got), (double)(wanted))
#define CHECK_TEXT(got, wanted) check_text(__FILE__, __LINE__, got, wanted, true)
#define CHECK_MENTIONS(got, part) check_text(__FILE__, __LINE__, got, part, false)
#define CHECK_FAILS(call, status, part)                                                            \
  (CHECK_EQUAL(call, status), CHECK_MENTIONS(kiln_last_error(), part))

void check_equal(const char *file, int line, const char *what, double got, double wanted);
void check_text(const char *file, int line, const char *got, const char *wanted, bool whole);

/* The device on the command line, by default the CPU; "gpu" is the first real one. Where it is
 * missing, the test is skipped. */
kiln_device *test_device(void);
/* Its name for kiln_device_open, without opening it. */
const char *test_device_name(void);
bool is_simulated(void);
bool is_sanitized(void);

/* A parsed problem. */
__attribute__((format(printf, 1, 2))) kiln_problem *problem_of(const char *format, ...);
/* The ops of the registry, and one small problem of each. */
int op_count(void);
const char *example_of(int op);
/* A line prints as `wanted`, and so does that. */
void check_printed(const char *given, const char *wanted);

kiln_random *test_random(void);
/* A seeded random number from `least` to `most`, both included. */
int64_t draw(int64_t least, int64_t most);
void draw_permutation(int count, int64_t *order);

#define COUNT(array) ((int)(sizeof(array) / sizeof(array)[0]))

#endif
