/* The conversion of each float of 16 bits or more: kiln_widen_NAME from its bits, and
 * kiln_narrow_NAME back to them, to nearest even. The type table describes the other types. */
#ifndef KILN_KERNEL_FORMATS_H
#define KILN_KERNEL_FORMATS_H

#include <stdint.h>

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

static inline double kiln_widen_f64(uint64_t bits) {
  return kiln_as_f64(bits);
}

static inline uint64_t kiln_narrow_f64(double value) {
  return kiln_bits_f64(value);
}

static inline float kiln_widen_f32(uint32_t bits) {
  return kiln_as_f32(bits);
}

static inline uint32_t kiln_narrow_f32(float value) {
  return kiln_bits_f32(value);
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

static inline float kiln_widen_bf16(uint16_t bits) {
  return kiln_as_f32((uint32_t)bits << 16);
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

/* GPUs round two floats into one word with one instruction. */
typedef float kiln_f32x2 __attribute__((vector_size(8)));

static inline uint32_t kiln_narrow_f16x2(float low, float high) {
#if KILN_ON_GPU
  typedef _Float16 f16x2 __attribute__((vector_size(4)));
  const kiln_f32x2 pair = {low, high};
  return (uint32_t)__builtin_convertvector(pair, f16x2);
#else
  return kiln_narrow_f16(low) | (uint32_t)kiln_narrow_f16(high) << 16;
#endif
}

static inline uint32_t kiln_narrow_bf16x2(float low, float high) {
#if KILN_ON_GPU
  typedef __bf16 bf16x2 __attribute__((vector_size(4)));
  const kiln_f32x2 pair = {low, high};
  return (uint32_t)__builtin_convertvector(pair, bf16x2);
#else
  return kiln_narrow_bf16(low) | (uint32_t)kiln_narrow_bf16(high) << 16;
#endif
}

#endif
