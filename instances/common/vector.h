/* Up to 16 bytes of consecutive elements, moved by one instruction and kept in 32-bit registers. */
#ifndef KILN_COMMON_VECTOR_H
#define KILN_COMMON_VECTOR_H

#include "common/element.h"
#include "kiln/layout/index.h"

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

/* Every element a copy of the first, in a vector whose other elements are zero. */
static inline kiln_vector kiln_vector_splat(kiln_vector vector, int size) {
  if (size == 8)
    return (kiln_vector){vector[0], vector[1], vector[0], vector[1]};
  const uint32_t word = vector[0] * (UINT32_MAX / (UINT32_MAX >> (32 - 8 * size)));
  return (kiln_vector){word, word, word, word};
}

/* GPUs round two floats into one word with one instruction. */
static inline uint32_t kiln_encode_pair(kiln_type type, float low, float high) {
#if KILN_ON_GPU
  typedef float floats __attribute__((vector_size(8)));
  typedef _Float16 halves __attribute__((vector_size(4)));
  typedef __bf16 brains __attribute__((vector_size(4)));
  const floats pair = {low, high};
  const halves as_f16 = __builtin_convertvector(pair, halves);
  const brains as_bf16 = __builtin_convertvector(pair, brains);
  return type == KILN_F16 ? (uint32_t)as_f16 : (uint32_t)as_bf16;
#else
  return (uint32_t)(kiln_encode_f32(type, low) | kiln_encode_f32(type, high) << 16);
#endif
}

/* Each rounds `count` values into a vector of the type. */
static inline kiln_vector kiln_vector_encode_f32(kiln_type type, const float *values, int count) {
  const int size = kiln_type_size(type);
  kiln_vector vector = {0};
  KILN_FOR (i, 16) {
    if (size == 2 && count > 1) {
      if (i < count && i % 2 == 0)
        vector[i / 2] = kiln_encode_pair(type, values[i], values[i + 1]);
    } else if (i < count) {
      vector = kiln_vector_put(vector, size, i, kiln_encode_f32(type, values[i]));
    }
  }
  return vector;
}

static inline kiln_vector kiln_vector_encode_f64(kiln_type type, const double *values, int count) {
  kiln_vector vector = {0};
  KILN_FOR (i, 16)
    if (i < count)
      vector = kiln_vector_put(vector, kiln_type_size(type), i, kiln_encode_f64(type, values[i]));
  return vector;
}

static inline kiln_vector kiln_vector_encode_i64(kiln_type type, const int64_t *values, int count) {
  kiln_vector vector = {0};
  KILN_FOR (i, 16)
    if (i < count)
      vector = kiln_vector_put(vector, kiln_type_size(type), i, kiln_encode_i64(type, values[i]));
  return vector;
}

#endif
