/* Moving elements and vectors of them as bits, whatever their type. */
#ifndef KILN_LAYOUT_BYTES_H
#define KILN_LAYOUT_BYTES_H

#include <stdint.h>

typedef uint16_t kiln_any16 __attribute__((may_alias));
typedef uint32_t kiln_any32 __attribute__((may_alias));
typedef uint64_t kiln_any64 __attribute__((may_alias));

/* Element `at` of an array whose elements have `size` bytes. */
static inline uint64_t kiln_load_bits(const void *array, int size, int64_t at) {
  switch (size) {
  case 1:
    return ((const uint8_t *)array)[at];
  case 2:
    return ((const kiln_any16 *)array)[at];
  case 4:
    return ((const kiln_any32 *)array)[at];
  default:
    return ((const kiln_any64 *)array)[at];
  }
}

static inline void kiln_store_bits(void *array, int size, int64_t at, uint64_t bits) {
  switch (size) {
  case 1:
    ((uint8_t *)array)[at] = (uint8_t)bits;
    break;
  case 2:
    ((kiln_any16 *)array)[at] = (uint16_t)bits;
    break;
  case 4:
    ((kiln_any32 *)array)[at] = (uint32_t)bits;
    break;
  default:
    ((kiln_any64 *)array)[at] = bits;
  }
}

/* Up to 16 bytes of consecutive elements, moved by one instruction and kept in 32-bit registers. */
typedef uint32_t kiln_vector __attribute__((vector_size(16), may_alias));
typedef uint32_t kiln_half_vector __attribute__((vector_size(8), may_alias));

/* `bytes` is a power of two, and the address is a multiple of it. */
static inline kiln_vector kiln_vector_load(const void *from, int bytes) {
  if (bytes == 16)
    return *(const kiln_vector *)from;
  if (bytes == 8) {
    const kiln_half_vector half = *(const kiln_half_vector *)from;
    return (kiln_vector){half[0], half[1], 0, 0};
  }
  return (kiln_vector){(uint32_t)kiln_load_bits(from, bytes, 0), 0, 0, 0};
}

static inline void kiln_vector_store(void *to, int bytes, kiln_vector vector) {
  if (bytes == 16)
    *(kiln_vector *)to = vector;
  else if (bytes == 8)
    *(kiln_half_vector *)to = (kiln_half_vector){vector[0], vector[1]};
  else
    kiln_store_bits(to, bytes, 0, vector[0]);
}

/* The bits of element `at`, which should be a constant. Those above the element's are junk. */
static inline uint64_t kiln_vector_get(kiln_vector vector, int size, int at) {
  if (size == 8)
    return (uint64_t)vector[2 * at + 1] << 32 | vector[2 * at];
  return vector[at * size / 4] >> (at * size % 4 * 8);
}

/* Sets an element that is still zero. */
static inline kiln_vector kiln_vector_put(kiln_vector vector, int size, int at, uint64_t bits) {
  if (size == 8) {
    vector[2 * at] = (uint32_t)bits;
    vector[2 * at + 1] = (uint32_t)(bits >> 32);
  } else {
    vector[at * size / 4] |= (uint32_t)bits << (at * size % 4 * 8);
  }
  return vector;
}

#endif
