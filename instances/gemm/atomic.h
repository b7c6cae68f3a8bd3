/* Adding to an element that others may be adding to. */
#ifndef KILN_GEMM_ATOMIC_H
#define KILN_GEMM_ATOMIC_H

#include "kiln/kernel/convert.h"

#define GEMM_EXCHANGE(type)                                                                        \
  do {                                                                                             \
    type expected = (type) * seen;                                                                 \
    const bool done = __atomic_compare_exchange_n((type *)element, &expected, (type)wanted, false, \
                                                  __ATOMIC_RELAXED, __ATOMIC_RELAXED);             \
    *seen = expected;                                                                              \
    return done;                                                                                   \
  } while (0)

static inline bool exchange(void *element, int size, uint64_t *seen, uint64_t wanted) {
  if (size == 1)
    GEMM_EXCHANGE(uint8_t);
  if (size == 2)
    GEMM_EXCHANGE(uint16_t);
  if (size == 4)
    GEMM_EXCHANGE(uint32_t);
  GEMM_EXCHANGE(uint64_t);
}

/* The hardware's own additions round the addend first, flush subnormals or wrap around. This
 * rounds and saturates as any store does. */
#define GEMM_ADD_TO(type, suffix)                                                                  \
  static inline void add_to_##suffix(void *element, kiln_type of, type value) {                    \
    const int size = kiln_type_size(of);                                                           \
    uint64_t seen = kiln_load_bits(element, size, 0);                                              \
    while (!exchange(element, size, &seen,                                                         \
                     kiln_encode_##suffix(of, kiln_decode_##suffix(of, seen) + value))) {          \
    }                                                                                              \
  }

GEMM_ADD_TO(float, f32)
GEMM_ADD_TO(double, f64)

/* An f64 holds every sum that does not saturate. */
static inline void add_to_i64(void *element, kiln_type of, int64_t value) {
  add_to_f64(element, of, (double)value);
}

#endif
