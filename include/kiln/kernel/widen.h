/* Elements of 4 or 8 bits, widened to f16 or bf16 two at a time, as matrix cores take them.
 *
 * A word has n = 32 / bits elements. Its pair j is the elements j and j + n / 2, since one mask
 * takes those out together. Types and j are constants. */
#ifndef KILN_KERNEL_WIDEN_H
#define KILN_KERNEL_WIDEN_H

#include "kiln/kernel/convert.h"

static inline uint32_t kiln_both_halves(uint32_t bits) {
  return bits * 0x10001;
}

/* AMD's GPUs do no arithmetic on pairs of bf16. */
static inline bool kiln_has_fma_x2(kiln_type type) {
#if defined(KILN_MATRIX_AMPERE) || defined(KILN_MATRIX_HOPPER)
  return type == KILN_F16 || type == KILN_BF16;
#else
  return type == KILN_F16;
#endif
}

/* a * b + c in each half, rounded once. */
static inline uint32_t kiln_fma_x2(kiln_type type, uint32_t a, uint32_t b, uint32_t c) {
#if defined(__NVPTX__)
  /* NOLINTNEXTLINE(bugprone-branch-clone): it cannot tell two asm statements apart */
  if (type == KILN_F16)
    __asm__("fma.rn.f16x2 %0, %1, %2, %3;" : "=r"(c) : "r"(a), "r"(b), "r"(c));
  else
    __asm__("fma.rn.bf16x2 %0, %1, %2, %3;" : "=r"(c) : "r"(a), "r"(b), "r"(c));
  return c;
#else
#ifdef __AMDGPU__
  typedef _Float16 f16x2 __attribute__((vector_size(4)));
  if (type == KILN_F16)
    return (uint32_t)__builtin_elementwise_fma((f16x2)a, (f16x2)b, (f16x2)c);
#endif
  float sums[2];
  KILN_FOR (i, 2)
    sums[i] = kiln_decode_f32(type, a >> 16 * i) * kiln_decode_f32(type, b >> 16 * i) +
              kiln_decode_f32(type, c >> 16 * i);
  return kiln_encode_f32x2(type, sums[0], sums[1]);
#endif
}

static inline uint32_t kiln_splat_x2(kiln_type type, float value) {
  return kiln_encode_f32x2(type, value, value);
}

static inline uint32_t kiln_mul_x2(kiln_type type, uint32_t a, uint32_t b) {
  return kiln_fma_x2(type, a, b, kiln_both_halves(0x8000));
}

static inline uint32_t kiln_add_x2(kiln_type type, uint32_t a, uint32_t b) {
  return kiln_fma_x2(type, a, kiln_splat_x2(type, 1), b);
}

/* (word & mask) ^ flip. NVIDIA's assembler makes two instructions of it, unless it is asked for
 * one. */
static inline uint32_t kiln_mask_and_flip(uint32_t word, uint32_t mask, uint32_t flip) {
#ifdef __NVPTX__
  __asm__("lop3.b32 %0, %1, %2, %3, 0x6a;" : "=r"(word) : "r"(word), "r"(mask), "r"(flip));
  return word;
#else
  return (word & mask) ^ flip;
#endif
}

/* An integer is widened by making it the low bits of a float's mantissa, which adds this to it. */
static inline float kiln_widening_bias(kiln_type from, kiln_type to) {
  const bool is_signed = kiln_type_class_of(from) == KILN_CLASS_SIGNED;
  if (kiln_type_bits(from) > kiln_type_mantissa_bits(to))
    return is_signed ? 0 : -128;
  return (float)((1 << kiln_type_mantissa_bits(to)) + (is_signed << (kiln_type_bits(from) - 1)));
}

KILN_GLUE uint32_t kiln_biased_pair(kiln_type from, kiln_type to, uint32_t word, int j) {
  const int bits = kiln_type_bits(from);
  const uint32_t codes = word >> bits * j;
  const uint32_t base = to == KILN_F16 ? 0x6400 : 0x4300;
  const uint32_t sign = (kiln_type_class_of(from) == KILN_CLASS_SIGNED) << (bits - 1);
  if (bits <= kiln_type_mantissa_bits(to))
    return kiln_mask_and_flip(codes, kiln_both_halves((1U << bits) - 1),
                              kiln_both_halves(base | sign));
  /* bf16 has room for 7 bits. The eighth becomes an exponent's, and chooses -128 or -256. */
  return kiln_add_x2(to, kiln_mask_and_flip(codes, 0x007f007f, kiln_both_halves(base)),
                     kiln_mask_and_flip(codes, 0x00800080, kiln_both_halves(0xc380 ^ sign)));
}

/* For OCP's two formats. */
KILN_GLUE uint32_t kiln_fp8_pair_as_f16(kiln_type from, uint32_t word, int j) {
  const uint32_t high = word << 8 * (1 - j) & 0xff00ff00;
  if (from == KILN_F8E5M2)
    return high;
#ifdef KILN_CONVERTS_IN_PAIRS
  return kiln_widen_fp8x2(from, (uint16_t)(__nvvm_prmt(word, 0, 0x3120) >> 16 * j));
#else
  /* Only a NaN's magnitude carries into the exponent's top bit. */
  const uint32_t magnitude = high >> 1 & 0x3f803f80, nan = (magnitude + 0x00800080) & 0x40004000;
  return kiln_mul_x2(KILN_F16, (high & 0x80008000) | magnitude | nan, kiln_splat_x2(KILN_F16, 256));
#endif
}

KILN_GLUE float kiln_pair_element(kiln_type from, uint32_t word, int j, int half) {
  if (from == KILN_F8E4M3 || from == KILN_F8E5M2)
    return kiln_widen_f16((uint16_t)(kiln_fp8_pair_as_f16(from, word, j) >> 16 * half));
  return kiln_decode_f32(from, word >> (kiln_type_bits(from) * j + 16 * half));
}

/* Exact. */
KILN_GLUE uint32_t kiln_widen_pair(kiln_type from, kiln_type to, uint32_t word, int j) {
  if (kiln_type_is_integer(from) && kiln_has_fma_x2(to)) {
    const uint32_t biased = kiln_biased_pair(from, to, word, j);
    const float bias = kiln_widening_bias(from, to);
    return bias == 0 ? biased : kiln_add_x2(to, biased, kiln_splat_x2(to, -bias));
  }
  if (from == KILN_F4E2M1 && kiln_has_fma_x2(to)) {
    /* The sign and the magnitude move to their places, and a power of two mends the bias. */
    const uint32_t codes = word >> 4 * j & 0x000f000f;
    return to == KILN_BF16
               ? kiln_mul_x2(to, codes * 0x1040 & 0x81c081c0, kiln_splat_x2(to, 0x1p126F))
               : kiln_mul_x2(to, (codes << 12 & 0x80008000) | (codes << 9 & 0x0e000e00),
                             kiln_splat_x2(to, 0x1p14F));
  }
  if ((from == KILN_F8E4M3 || from == KILN_F8E5M2) && to == KILN_F16)
    return kiln_fp8_pair_as_f16(from, word, j);
  const float low = kiln_pair_element(from, word, j, 0), high = kiln_pair_element(from, word, j, 1);
  return to == KILN_BF16 ? kiln_bits_f32(low) >> 16 | (kiln_bits_f32(high) & 0xffff0000)
                         : kiln_encode_f32x2(to, low, high);
}

/* A scale and a zero, made ready for kiln_dequantize_pair. Each is a pair, or without
 * kiln_has_fma_x2 an f32. */
typedef struct kiln_dequantizer {
  uint32_t scale, shift, offset;
} kiln_dequantizer;

/* Only integers have a zero. The code that is nearest to it is subtracted exactly, so that a weight
 * near zero keeps its precision. */
KILN_GLUE kiln_dequantizer kiln_dequantizer_of(kiln_type from, kiln_type to, float scale,
                                               float zero) {
  if (!kiln_has_fma_x2(to))
    return (kiln_dequantizer){.scale = kiln_bits_f32(scale), .shift = kiln_bits_f32(-zero * scale)};
  if (!kiln_type_is_integer(from))
    return (kiln_dequantizer){.scale = kiln_splat_x2(to, scale)};
  const float rounder = 0x1.8p23F;
  const float code = __builtin_fminf(__builtin_fmaxf(zero, (float)kiln_type_lowest(from)),
                                     (float)kiln_type_highest(from)) +
                     rounder - rounder;
  return (kiln_dequantizer){kiln_splat_x2(to, scale), kiln_splat_x2(to, (code - zero) * scale),
                            kiln_splat_x2(to, -kiln_widening_bias(from, to) - code)};
}

/* (element - zero) * scale, within three roundings of the 16-bit type. */
KILN_GLUE uint32_t kiln_dequantize_pair(kiln_type from, kiln_type to, uint32_t word, int j,
                                        kiln_dequantizer by) {
  if (!kiln_has_fma_x2(to))
    return kiln_encode_f32x2(
        to, kiln_pair_element(from, word, j, 0) * kiln_as_f32(by.scale) + kiln_as_f32(by.shift),
        kiln_pair_element(from, word, j, 1) * kiln_as_f32(by.scale) + kiln_as_f32(by.shift));
  if (!kiln_type_is_integer(from))
    return kiln_mul_x2(to, kiln_widen_pair(from, to, word, j), by.scale);
  return kiln_fma_x2(to, kiln_add_x2(to, kiln_biased_pair(from, to, word, j), by.offset), by.scale,
                     by.shift);
}

#endif
