/* Filling a kiln_vector: with copies of one element, or with values rounded to a type. */
#ifndef KILN_COMMON_VECTOR_H
#define KILN_COMMON_VECTOR_H

#include "common/element.h"
#include "kiln/layout/index.h"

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
