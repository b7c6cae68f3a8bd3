/* For tests that call the stand-in themselves. */
#ifndef KILN_TESTS_HIP_CHECKS_H
#define KILN_TESTS_HIP_CHECKS_H

#include "hip/stand_in/controls.h"
#include "support/test.h"

#define CHECK_HIP(call)                                                                            \
  CHECK_THAT((call) == hipSuccess, "%s: %s", #call, hipGetErrorString(hipGetLastError()))

/* No rule was broken, not even by a call whose error Kiln drops, and nothing is left behind. */
static inline void check_clean(void) {
  CHECK_EQUAL(stand_in_count().rules_broken, 0);
  CHECK_EQUAL(stand_in_count().objects, 0);
  CHECK_EQUAL(hipGetLastError(), hipSuccess);
}

#endif
