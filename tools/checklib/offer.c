/* Adds problems to an instance's suite. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "kiln/check.h"

void kiln_offer(kiln_suite *to, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  kiln_test_problem added = {.line = kiln_allocate(bytes, 1)};
  va_start(arguments, format);
  vsnprintf(added.line, bytes, format, arguments);
  va_end(arguments);
  /* One NaN would leave nothing to check in a reduction. */
  const kiln_data_kind kinds[] = {KILN_DATA_RANDOM, KILN_DATA_INTEGERS, KILN_DATA_RANDOM,
                                  to->reduces ? KILN_DATA_POSITIVE : KILN_DATA_ANY_BITS};
  added.kind = kinds[kiln_draw(to, 0, KILN_COUNT(kinds) - 1)];
  added.seed = (uint64_t)kiln_draw(to, 0, 9999);

  kiln_test_problem *all = kiln_allocate((size_t)to->count + 1, sizeof *all);
  for (int i = 0; i < to->count; i++)
    all[i] = to->problems[i];
  all[to->count++] = added;
  free(to->problems);
  to->problems = all;
}

/* On small integers, right results mostly agree to the bit whatever the order of a sum. */
void kiln_offer_to_many(kiln_suite *of) {
  kiln_test_problem *latest = &of->problems[of->count - 1];
  *latest = (kiln_test_problem){latest->line, KILN_DATA_INTEGERS, of->seed, .common = true};
}
