/* Tests instances in a child process, which starts afresh after each failure: a faulty kernel
 * may have left the GPU's context unusable. */
#ifndef KILN_TOOLS_SELFTEST_TEST_RUN_H
#define KILN_TOOLS_SELFTEST_TEST_RUN_H

#include "check/trial.h"
#include "selftest/device.h"

typedef enum verdict { PASSED, FAULTY, SKIPPED, NOT_REACHED, VERDICTS } verdict;

typedef struct entry {
  const kiln_instance *instance;
  verdict verdict;
  int offered, accepted;
  /* Of a failure. `line` is empty if it came before any problem. */
  char *message, *output, *line;
  kiln_data_kind kind;
  uint64_t seed;
} entry;

typedef struct test_run {
  device_under_test on;
  uint64_t seed;
  int64_t timeout_s; /* for one problem */
  int count;
  entry *entries;
  /* NULL, or why it ended through no instance's fault, and what the child printed. */
  char *stop, *stop_output;
} test_run;

void test_run_add(test_run *to, const kiln_instance *instance);
/* Calls `conclude` as each instance gets its verdict. */
void test_run_execute(test_run *whole, void (*conclude)(const test_run *, const entry *));
int test_run_count(const test_run *whole, verdict which);
void test_run_free(test_run *gone);

#endif
