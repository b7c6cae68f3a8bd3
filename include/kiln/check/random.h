/* Random numbers that follow from a seed alone. */
#ifndef KILN_CHECK_RANDOM_H
#define KILN_CHECK_RANDOM_H

#include <stdint.h>

/* 64 well-mixed bits that depend only on the two numbers. */
static inline uint64_t kiln_mix(uint64_t seed, uint64_t index) {
  uint64_t bits = (seed + 1) * 0xd1342543de82ef95 + index * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 32;
}

typedef struct kiln_random {
  uint64_t seed, draws;
} kiln_random;

/* From `least` to `most`, both included. Compilers evaluate a call's arguments in different orders,
 * so no call should draw in two of them. */
static inline int64_t kiln_random_between(kiln_random *with, int64_t least, int64_t most) {
  return least + (int64_t)(kiln_mix(with->seed, with->draws++) % ((uint64_t)(most - least) + 1));
}

static inline void kiln_random_permutation(kiln_random *with, int count, int64_t *order) {
  for (int i = 0; i < count; i++) {
    const int64_t other = kiln_random_between(with, 0, i);
    order[i] = other < i ? order[other] : i;
    order[other] = i;
  }
}

#endif
