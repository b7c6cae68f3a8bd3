/* Magic division at the edges of its range, for the includer's index width. */
#ifndef KILN_TESTS_LAYOUT_MAGIC_H
#define KILN_TESTS_LAYOUT_MAGIC_H

#include "kiln/layout.h"
#include "support/test.h"

static const int64_t largest = KILN_INDEX_BITS == 32 ? INT32_MAX : INT64_MAX;

/* An error shows first just under the last multiple of the divisor. */
static inline void check_divisor(int64_t d) {
  const kiln_extent by = kiln_extent_of(d);
  const int64_t top = largest / d * d;
  const int64_t numerators[] = {0,           1,       d - 1,           d, top - 1, top,
                                largest - 1, largest, draw(0, largest)};
  for (int i = 0; i < COUNT(numerators); i++)
    CHECK_THAT(kiln_divide((kiln_index)numerators[i], by) == numerators[i] / d,
               "%" PRId64 " / %" PRId64, numerators[i], d);
}

static inline void check_magic_division(void) {
  for (int64_t d = 1; d <= 50000; d++) {
    check_divisor(d);
    check_divisor(largest - d + 1);
    check_divisor(draw(1, largest >> draw(0, KILN_INDEX_BITS - 2)));
  }
  for (int bit = 2; bit < KILN_INDEX_BITS - 1; bit++)
    for (int near = -3; near <= 3; near++)
      check_divisor(((int64_t)1 << bit) + near);
}

#endif
