/* Checks every instance's results where inputs and outputs are short patterns, repeated. */
#ifndef KILN_TESTS_KERNELS_PATTERNS_H
#define KILN_TESTS_KERNELS_PATTERNS_H

#include <math.h>

#include "kiln/check/strings.h"
#include "support/sweep.h"

/* So many equal values. A pattern ends in a stretch of none. */
typedef struct stretch {
  double value;
  int64_t count;
} stretch;

/* A tensor's elements in memory order. A list of them ends in one with no name. */
typedef struct pattern {
  const char *name;
  stretch of[8];
} pattern;

static inline double pattern_at(const pattern *values, int64_t offset) {
  int64_t period = 0;
  for (const stretch *each = values->of; each->count; each++)
    period += each->count;
  const stretch *found = values->of;
  for (offset %= period; offset >= found->count; found++)
    offset -= found->count;
  return found->value;
}

static const pattern *patterns_now;
static double tolerance_now;

static inline void fill_patterns(trial *on) {
  for (const pattern *each = patterns_now; each->name; each++) {
    const int input = kiln_input_named(&on->host, each->name);
    for (int64_t i = 0; input >= 0 && i < on->info->inputs[input]->span; i++)
      set_input(on, input, i, pattern_at(each, i));
  }
}

/* Of a long output, the start, the end and some elements between. */
static inline void check_pattern(trial *on, int output, const pattern *wanted) {
  const int64_t count = on->info->outputs[output]->elements;
  for (int64_t i = 0; i < count; i += i < 200 || i > count - 200 ? 1 : (count - 200 - i) / 7 + 1) {
    const double got = get_output(on, output, i), right = pattern_at(wanted, i);
    CHECK_THAT(got == right || (isnan(got) && isnan(right)) || fabs(got - right) <= tolerance_now,
               "%s: %s[%" PRId64 "] is %.9g, not %.9g", on->info->line, wanted->name, i, got,
               right);
  }
}

static inline void check_patterns(trial *on) {
  int checked = 0;
  for (const pattern *each = patterns_now; each->name; each++) {
    for (int o = 0; o < on->info->output_count; o++) {
      if (strcmp(on->info->outputs[o]->name, each->name) == 0) {
        check_pattern(on, o, each);
        checked++;
      }
    }
  }
  CHECK(checked > 0);
}

/* The patterns name inputs, which are set, and outputs, which are checked. */
#define CHECK_VALUES(line, tolerance, ...)                                                         \
  do {                                                                                             \
    const pattern patterns_[] = {__VA_ARGS__, {0}};                                                \
    patterns_now = patterns_, tolerance_now = (tolerance);                                         \
    verify_line(line, fill_patterns, check_patterns);                                              \
    patterns_now = NULL;                                                                           \
  } while (0)

#endif
