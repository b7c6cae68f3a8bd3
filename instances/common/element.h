/* An element's bits, and their conversion to and from the three compute types.
 *
 * Stores round once, to nearest even. A store to an integer also saturates, and turns NaN into 0.
 * With a constant type, each function folds to its one case.
 */
#ifndef KILN_COMMON_ELEMENT_H
#define KILN_COMMON_ELEMENT_H

#include "kiln/layout/bytes.h"
#include "kiln/types.h"

#if defined(__NVPTX__) || defined(__AMDGPU__)
#define KILN_ON_GPU 1
#else
#define KILN_ON_GPU 0
#endif

/* Elsewhere the compiler would call a library for each element, which cannot be vectorised. */
#if KILN_ON_GPU || defined(__F16C__) || defined(__aarch64__)
#define KILN_NATIVE_F16 1
#else
#define KILN_NATIVE_F16 0
#endif

/* KILN_TYPED(kiln_decode, float) is kiln_decode_f32. */
#define KILN_TYPED(name, type)                                                                     \
  _Generic((type)0, float: name##_f32, double: name##_f64, int64_t: name##_i64)

#define KILN_BIT_CAST(to, from, value)                                                             \
  ((union {                                                                                        \
     from in;                                                                                      \
     to out;                                                                                       \
   }){.in = (value)}                                                                               \
       .out)

static inline uint32_t kiln_bits_f32(float value) {
  return KILN_BIT_CAST(uint32_t, float, value);
}

static inline uint64_t kiln_bits_f64(double value) {
  return KILN_BIT_CAST(uint64_t, double, value);
}

static inline float kiln_as_f32(uint32_t bits) {
  return KILN_BIT_CAST(float, uint32_t, bits);
}

static inline double kiln_as_f64(uint64_t bits) {
  return KILN_BIT_CAST(double, uint64_t, bits);
}

static inline float kiln_widen_f16(uint16_t half) {
#if KILN_NATIVE_F16
  return (float)KILN_BIT_CAST(_Float16, uint16_t, half);
#else
  const uint32_t sign = (uint32_t)(half & 0x8000) << 16, magnitude = half & 0x7fff;
  const uint32_t rebias = magnitude >= 0x7c00 ? 224U << 23 : 112U << 23;
  const uint32_t subnormal = kiln_bits_f32((float)(int32_t)magnitude * 0x1p-24F);
  return kiln_as_f32(sign | (magnitude < 0x400 ? subnormal : (magnitude << 13) + rebias));
#endif
}

static inline uint16_t kiln_narrow_f16(float value) {
#if KILN_NATIVE_F16
  return KILN_BIT_CAST(uint16_t, _Float16, (_Float16)value);
#else
  const uint32_t sign = kiln_bits_f32(value) >> 16 & 0x8000;
  const uint32_t magnitude = kiln_bits_f32(value) & 0x7fffffff;
  /* One ulp of 0.5 is the least f16, so the adder does the rounding. */
  const uint32_t subnormal = kiln_bits_f32(kiln_as_f32(magnitude) + 0.5F) - kiln_bits_f32(0.5F);
  const uint32_t normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const uint32_t special = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
  const uint32_t finite = magnitude < 113U << 23 ? subnormal : normal;
  return (uint16_t)(sign | (magnitude >= 143U << 23 ? special : finite));
#endif
}

static inline uint16_t kiln_narrow_bf16(float value) {
#if KILN_ON_GPU
  return KILN_BIT_CAST(uint16_t, __bf16, (__bf16)value);
#else
  const uint32_t bits = kiln_bits_f32(value);
  const uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
  return (uint16_t)((__builtin_isnan(value) ? bits | 0x400000 : rounded) >> 16);
#endif
}

/* Rounds to odd, after which a second rounding to 16 bits is as good as a single one. */
static inline float kiln_narrow_to_odd(double value) {
  const float nearest = (float)value;
  const uint32_t overshot = __builtin_fabs((double)nearest) > __builtin_fabs(value);
  return kiln_as_f32((kiln_bits_f32(nearest) - overshot) | ((double)nearest != value));
}

static inline int64_t kiln_decode_i64(kiln_type type, uint64_t bits) {
  return type == KILN_I8 ? (int8_t)bits : (int32_t)bits;
}

static inline float kiln_decode_f32(kiln_type type, uint64_t bits) {
  switch (type) {
  case KILN_F32:
    return kiln_as_f32((uint32_t)bits);
  case KILN_F16:
    return kiln_widen_f16((uint16_t)bits);
  case KILN_BF16:
    return kiln_as_f32((uint32_t)bits << 16);
  default:
    return (float)(int32_t)kiln_decode_i64(type, bits);
  }
}

static inline double kiln_decode_f64(kiln_type type, uint64_t bits) {
  if (type == KILN_F64)
    return kiln_as_f64(bits);
  return type == KILN_I32 ? (double)(int32_t)bits : (double)kiln_decode_f32(type, bits);
}

static inline uint64_t kiln_encode_i64(kiln_type type, int64_t value) {
  const int64_t high = type == KILN_I8 ? INT8_MAX : INT32_MAX, low = -high - 1;
  const int64_t above = value < low ? low : value, within = above > high ? high : above;
  return type == KILN_I8 ? (uint8_t)within : (uint32_t)within;
}

static inline uint64_t kiln_encode_f32(kiln_type type, float value) {
  switch (type) {
  case KILN_F32:
    return kiln_bits_f32(value);
  case KILN_F16:
    return kiln_narrow_f16(value);
  case KILN_BF16:
    return kiln_narrow_bf16(value);
  default: {
    const bool fits = __builtin_fabsf(value) < 0x1p31F;
    const int32_t beyond = (value > 0 ? INT32_MAX : 0) | (value < 0 ? INT32_MIN : 0);
    const int32_t rounded = (int32_t)__builtin_rintf(fits ? value : 0);
    return kiln_encode_i64(type, fits ? rounded : beyond);
  }
  }
}

static inline uint64_t kiln_encode_f64(kiln_type type, double value) {
  if (type == KILN_F64)
    return kiln_bits_f64(value);
  if (type == KILN_F32)
    return kiln_bits_f32((float)value);
  if (!kiln_type_is_integer(type))
    return kiln_encode_f32(type, kiln_narrow_to_odd(value));
  const double number = __builtin_isnan(value) ? 0 : value;
  const double above = number < INT32_MIN ? INT32_MIN : number;
  return kiln_encode_i64(type, (int32_t)__builtin_rint(above > INT32_MAX ? INT32_MAX : above));
}

#endif
