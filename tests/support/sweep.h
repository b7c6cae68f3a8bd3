/* Verifying instances on the test's device. */
#ifndef KILN_TESTS_SWEEP_H
#define KILN_TESTS_SWEEP_H

#include "check/verify.h"
#include "kiln/check/values.h"
#include "support/test.h"

/* Verifies every instance that supports a trial's problem, and passes each result to `inspect`,
 * which may be NULL. Returns how many there were. */
int verify_all(trial *on, void (*inspect)(trial *));

/* The same for a line, on random data that `fill` may change. It too may be NULL. */
int verify_line(const char *line, void (*fill)(trial *), void (*inspect)(trial *));
/* On every built target, each supporting instance plans the line within HIP's grid, and some needs
 * no workspace. */
void check_plans_everywhere(const char *line);

/* An input's values before its first run, and an output's after a run, by offset. */
void set_input(trial *on, int input, int64_t offset, double value);
double get_output(trial *on, int output, int64_t offset);

#endif
