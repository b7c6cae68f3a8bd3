/* Random numbers that follow from a seed alone. */
#ifndef KILN_TOOLS_DICE_H
#define KILN_TOOLS_DICE_H

#include "check/values.h"

typedef struct dice {
  uint64_t seed, rolls;
} dice;

/* From `least` to `most`, both included. Compilers evaluate a call's arguments in different orders,
 * so no call should roll in two of them. */
static inline int64_t roll(dice *with, int64_t least, int64_t most) {
  return least + (int64_t)(mix(with->seed, with->rolls++) % ((uint64_t)(most - least) + 1));
}

static inline void roll_permutation(dice *with, int count, int64_t *order) {
  for (int i = 0; i < count; i++) {
    const int64_t other = roll(with, 0, i);
    order[i] = other < i ? order[other] : i;
    order[other] = i;
  }
}

#endif
