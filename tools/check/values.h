/* Elements in host memory, to and from float64. It shares no code with the kernels. */
#ifndef KILN_TOOLS_VALUES_H
#define KILN_TOOLS_VALUES_H

#include "kiln/kiln.h"

double read_value(kiln_type type, const void *array, int64_t at);
/* Rounds to nearest even. An integer saturates, and takes NaN as 0. */
void write_value(kiln_type type, void *array, int64_t at, double value);
double round_to_type(kiln_type type, double value);

/* 64 well-mixed bits that depend only on the two numbers. */
static inline uint64_t mix(uint64_t seed, uint64_t index) {
  uint64_t bits = (seed + 1) * 0xd1342543de82ef95 + index * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 32;
}

#endif
