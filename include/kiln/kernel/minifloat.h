/* Floats of 8 bits or fewer, to and from f32. The type table describes them, so they share their
 * code, and a type that is known only at run time costs no branch. They round to nearest even, and
 * saturate. */
#ifndef KILN_KERNEL_MINIFLOAT_H
#define KILN_KERNEL_MINIFLOAT_H

#include "kiln/kernel/formats.h"
#include "kiln/types.h"

typedef struct kiln_minifloat {
  int dropped; /* of f32's mantissa bits */
  int bias;
  kiln_type_specials specials;
  uint32_t sign, largest, nan; /* codes. Without a sign, `sign` lies past the type's bits */
} kiln_minifloat;

static inline kiln_minifloat kiln_minifloat_of(kiln_type type) {
  const kiln_type_specials specials = kiln_type_specials_of(type);
  const int width = kiln_type_mantissa_bits(type);
  const uint32_t sign = 1U << ((kiln_type_exponent_bits(type) + width) & 15);
  const bool top_is_nan = specials != KILN_SPECIALS_NONE && specials != KILN_SPECIALS_FNUZ;
  const uint32_t reserved = specials == KILN_SPECIALS_IEEE ? 1U << (width & 15) : top_is_nan;
  const uint32_t nan = top_is_nan ? sign - 1 : specials == KILN_SPECIALS_FNUZ ? sign : 0;
  return (kiln_minifloat){
      23 - (width & 15), kiln_type_bias(type) & 127, specials, sign, sign - 1 - reserved, nan};
}

/* Hopper converts two of OCP's fp8 numbers with one instruction. */
#if defined(__NVPTX__) && defined(KILN_MATRIX_HOPPER)
#define KILN_CONVERTS_IN_PAIRS(type)                                                               \
  (__builtin_constant_p(type) && ((type) == KILN_F8E4M3 || (type) == KILN_F8E5M2))

/* NOLINTBEGIN(bugprone-branch-clone): it cannot tell two asm statements apart */
static inline uint16_t kiln_narrow_fp8x2(kiln_type type, float low, float high) {
  uint16_t pair = 0;
  if (type == KILN_F8E4M3)
    __asm__("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
  else
    __asm__("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
  return pair;
}

/* To two f16s. */
static inline uint32_t kiln_widen_fp8x2(kiln_type type, uint16_t pair) {
  uint32_t halves = 0;
  if (type == KILN_F8E4M3)
    __asm__("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(pair));
  else
    __asm__("cvt.rn.f16x2.e5m2x2 %0, %1;" : "=r"(halves) : "h"(pair));
  return halves;
}
/* NOLINTEND(bugprone-branch-clone) */
#endif

/* Bits above the element's are ignored. It does no arithmetic on subnormal f32s, which is slow. */
static inline float kiln_widen_minifloat(kiln_type type, uint32_t bits) {
#ifdef KILN_CONVERTS_IN_PAIRS
  if (KILN_CONVERTS_IN_PAIRS(type))
    return kiln_widen_f16((uint16_t)kiln_widen_fp8x2(type, (uint16_t)bits));
#endif
  const kiln_minifloat of = kiln_minifloat_of(type);
  const uint32_t code = bits & 0xff & (2 * of.sign - 1), magnitude = code & (of.sign - 1);
  const uint32_t moved = magnitude << of.dropped, rebias = (uint32_t)(127 - of.bias) << 23;
  /* A subnormal is the same code with an exponent of 1, less that exponent's implicit bit. */
  const uint32_t least_normal = rebias + (1U << 23);
  const uint32_t subnormal =
      of.specials == KILN_SPECIALS_FNU
          ? 1U << 22
          : kiln_bits_f32(kiln_as_f32(moved + least_normal) - kiln_as_f32(least_normal));
  const bool infinite = of.specials == KILN_SPECIALS_IEEE && magnitude == of.largest + 1;
  const bool special = of.specials == KILN_SPECIALS_FNUZ ? code == of.nan : magnitude > of.largest;
  const uint32_t finite = moved < 1U << 23 ? subnormal : moved + rebias;
  return kiln_as_f32((infinite  ? 0x7f800000
                      : special ? 0x7fc00000
                                : finite) |
                     (uint32_t)(code >= of.sign) << 31);
}

static inline uint32_t kiln_narrow_minifloat(kiln_type type, float value) {
#ifdef KILN_CONVERTS_IN_PAIRS
  if (KILN_CONVERTS_IN_PAIRS(type))
    return kiln_narrow_fp8x2(type, value, 0);
#endif
  const kiln_minifloat of = kiln_minifloat_of(type);
  const uint32_t bits = kiln_bits_f32(value), magnitude = bits & 0x7fffffff;
  const uint32_t rebias = (uint32_t)(127 - of.bias) << 23;
  const bool negative = bits >> 31, unsigned_powers = of.specials == KILN_SPECIALS_FNU;
  /* One ulp of this number is the least subnormal, so the adder does the rounding. */
  const uint32_t adder = rebias + ((uint32_t)(of.dropped + 1) << 23);
  const uint32_t subnormal =
      unsigned_powers ? magnitude >= 3U << 21
                      : kiln_bits_f32(kiln_as_f32(magnitude) + kiln_as_f32(adder)) - adder;
  const uint32_t odd = (magnitude | 1U << 23) >> of.dropped & 1;
  const uint32_t normal = (magnitude - rebias + (1U << (of.dropped - 1)) - 1 + odd) >> of.dropped;
  const uint32_t within = magnitude < rebias + (1U << 23) ? subnormal
                          : normal < of.largest           ? normal
                                                          : of.largest;
  const bool has_negative = within != 0 || of.specials != KILN_SPECIALS_FNUZ;
  const uint32_t code = !negative || !has_negative ? within
                        : unsigned_powers          ? 0
                                                   : within | of.sign;
  return magnitude > 0x7f800000 ? of.nan : code;
}

#endif
