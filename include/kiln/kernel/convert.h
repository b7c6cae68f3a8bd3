/* Elements of any type, to and from the three compute types: f32, f64 and i64.
 *
 *   kiln_decode_f32(type, bits), kiln_encode_f32(type, value)         an element's bits
 *   kiln_load_f32(type, array, at), kiln_store_f32(type, array, at, value)     in memory
 *
 * Each conversion rounds once, to nearest even. One to an integer also saturates, and turns NaN
 * into 0; one to bool gives value != 0. With a constant type, each function folds to its one case.
 * A value that is no type traps. */
#ifndef KILN_KERNEL_CONVERT_H
#define KILN_KERNEL_CONVERT_H

#include "kiln/kernel/minifloat.h"
#include "kiln/layout/bytes.h"
#include "kiln/layout/index.h"
#include "kiln/types.h"

/* KILN_TYPED(kiln_decode, float) is kiln_decode_f32. */
#define KILN_TYPED(name, type)                                                                     \
  _Generic((type)0, float: name##_f32, double: name##_f64, int64_t: name##_i64)

/* Runs the next statement with `known` as a constant that equals `type`. The statement is compiled
 * once for each type, so that a loop in it looks at no type, and vectorises. */
#define KILN_WITH_TYPE(known, type)                                                                \
  KILN_FOR (known##_index, KILN_TYPE_COUNT)                                                        \
    for (kiln_type known = (kiln_type)(1 + known##_index),                                         \
                   known##_due = (kiln_type)((known) == kiln_type_checked(type));                  \
         known##_due; known##_due = KILN_NO_TYPE)

static inline kiln_type kiln_type_checked(kiln_type type) {
  if (type < 1 || type > KILN_TYPE_COUNT)
    __builtin_trap();
  return type;
}

/* Rounds to odd, after which a second rounding to fewer bits is as good as a single one. */
static inline float kiln_narrow_to_odd(double value) {
  const float nearest = (float)value;
  const uint32_t overshot = __builtin_fabs((double)nearest) > __builtin_fabs(value);
  return kiln_as_f32((kiln_bits_f32(nearest) - overshot) | ((double)nearest != value));
}

/* Likewise for an integer: past f64's 53 bits, the low 11 only set the bit above them. */
static inline double kiln_i64_to_odd(int64_t value) {
  const bool exact = value >= -(INT64_C(1) << 53) && value <= INT64_C(1) << 53;
  const int64_t sticky = ((value & 0x7ff) + 0x7ff) & 0x800;
  return (double)(exact ? value : (value & ~INT64_C(0x7ff)) | sticky);
}

/* Integers ------------------------------------------------------------------------------------ */

/* Bits above the element's are ignored. */
static inline int64_t kiln_widen_integer(kiln_type type, uint64_t bits) {
  const int unused = 64 - kiln_type_bits(kiln_type_checked(type));
  if (kiln_type_class_of(type) == KILN_CLASS_SIGNED)
    return (int64_t)(bits << unused) >> unused;
  const uint64_t value = bits << unused >> unused;
  return kiln_type_class_of(type) == KILN_CLASS_BOOL ? value != 0 : (int64_t)value;
}

static inline uint64_t kiln_narrow_integer(kiln_type type, int64_t value) {
  if (kiln_type_class_of(kiln_type_checked(type)) == KILN_CLASS_BOOL)
    return value != 0;
  const int64_t high = kiln_type_highest(type), low = kiln_type_lowest(type);
  const int64_t above = value < low ? low : value, within = above > high ? high : above;
  return (uint64_t)within & UINT64_MAX >> (64 - kiln_type_bits(type));
}

/* Conversions to and from 32 bits are single instructions, and those of 64 bits often are not. */
static inline bool kiln_fits_i32(kiln_type type) {
  return kiln_type_digits(type) <= 31;
}

static inline uint64_t kiln_round_integer_f64(kiln_type type, double value) {
  if (kiln_type_class_of(type) == KILN_CLASS_BOOL)
    return value != 0;
  const double number = __builtin_isnan(value) ? 0 : value;
  if (kiln_fits_i32(type)) {
    const double above = number < INT32_MIN ? INT32_MIN : number;
    return kiln_narrow_integer(type,
                               (int32_t)__builtin_rint(above > INT32_MAX ? INT32_MAX : above));
  }
  const bool fits = __builtin_fabs(number) < 0x1p63;
  const int64_t rounded = (int64_t)__builtin_rint(fits ? number : 0);
  return kiln_narrow_integer(type, fits ? rounded : number > 0 ? INT64_MAX : INT64_MIN);
}

/* NVIDIA's one instruction rounds, saturates, and gives 0 for NaN. */
static inline int32_t kiln_round_i32(float value) {
#ifdef __NVPTX__
  return __nvvm_f2i_rn(value);
#else
  const bool fits = __builtin_fabsf(value) < 0x1p31F;
  const int32_t beyond = (value > 0 ? INT32_MAX : 0) | (value < 0 ? INT32_MIN : 0);
  const int32_t rounded = (int32_t)__builtin_rintf(fits ? value : 0);
  return fits ? rounded : beyond;
#endif
}

static inline uint64_t kiln_round_integer_f32(kiln_type type, float value) {
  if (kiln_type_class_of(type) == KILN_CLASS_BOOL)
    return value != 0;
  if (!kiln_fits_i32(type))
    return kiln_round_integer_f64(type, value);
  return kiln_narrow_integer(type, kiln_round_i32(value));
}

/* Any type ------------------------------------------------------------------------------------ */

/* For a row of the table, its further arguments if it is a float of 16 bits or more. Each of those
 * gets a case, so that one with no conversion does not compile. */
#define KILN_IF_WIDE_FLOAT(kind, bits, ...) KILN_IF_##kind(KILN_IF_WIDE_##bits(__VA_ARGS__))
#define KILN_IF_FLOAT(...) __VA_ARGS__
#define KILN_IF_SIGNED(...)
#define KILN_IF_UNSIGNED(...)
#define KILN_IF_BOOL(...)
#define KILN_IF_WIDE_64(...) __VA_ARGS__
#define KILN_IF_WIDE_32(...) __VA_ARGS__
#define KILN_IF_WIDE_16(...) __VA_ARGS__
#define KILN_IF_WIDE_8(...)
#define KILN_IF_WIDE_4(...)
/* clang-format off */
#define KILN_ROW_WIDEN(constant, v, name, kind, width, ...)                                        \
  KILN_IF_WIDE_FLOAT(kind, width, case constant: return kiln_widen_##name(bits);)
#define KILN_ROW_NARROW(constant, v, name, kind, width, ...)                                       \
  KILN_IF_WIDE_FLOAT(kind, width, case constant: return kiln_narrow_##name(value);)
/* clang-format on */

#define KILN_ROW_IF_WIDE(constant, v, n, kind, width, ...)                                         \
  KILN_IF_WIDE_FLOAT(kind, width, constant, )
#define KILN_WIDE_FLOATS ((const kiln_type[]){KILN_TYPE_TABLE(KILN_ROW_IF_WIDE)})

/* KILN_WITH_TYPE for a type that is surely a float of 16 bits or more. The compiler copies the
 * statement before it drops any case, so the others are not even counted. */
#define KILN_WITH_FLOAT(known, type)                                                               \
  KILN_FOR (known##_index, (int)(sizeof KILN_WIDE_FLOATS / sizeof(kiln_type)))                     \
    for (kiln_type known = KILN_WIDE_FLOATS[known##_index],                                        \
                   known##_due = (kiln_type)((known) == (type));                                   \
         known##_due; known##_due = KILN_NO_TYPE)

static inline float kiln_decode_f32(kiln_type type, uint64_t bits) {
  switch (type) {
    KILN_TYPE_TABLE(KILN_ROW_WIDEN)
  default: {
    if (kiln_type_is_float(type))
      return kiln_widen_minifloat(type, (uint32_t)bits);
    const int64_t value = kiln_widen_integer(type, bits);
    return kiln_fits_i32(type) ? (float)(int32_t)value : (float)value;
  }
  }
}

static inline double kiln_decode_f64(kiln_type type, uint64_t bits) {
  switch (type) {
    KILN_TYPE_TABLE(KILN_ROW_WIDEN)
  default: {
    if (kiln_type_is_float(type))
      return kiln_widen_minifloat(type, (uint32_t)bits);
    const int64_t value = kiln_widen_integer(type, bits);
    return kiln_fits_i32(type) ? (double)(int32_t)value : (double)value;
  }
  }
}

static inline int64_t kiln_decode_i64(kiln_type type, uint64_t bits) {
  if (kiln_type_is_float(type))
    return (int64_t)kiln_round_integer_f64(KILN_I64, kiln_decode_f64(type, bits));
  return kiln_widen_integer(type, bits);
}

static inline uint64_t kiln_encode_f32(kiln_type type, float value) {
  switch (type) {
    KILN_TYPE_TABLE(KILN_ROW_NARROW)
  default:
    return kiln_type_is_float(type) ? kiln_narrow_minifloat(type, value)
                                    : kiln_round_integer_f32(type, value);
  }
}

static inline uint64_t kiln_encode_f64(kiln_type type, double value) {
  if (type == KILN_F64)
    return kiln_bits_f64(value);
  if (type == KILN_F32)
    return kiln_bits_f32((float)value);
  if (kiln_type_is_float(type))
    return kiln_encode_f32(type, kiln_narrow_to_odd(value));
  return kiln_round_integer_f64(type, value);
}

static inline uint64_t kiln_encode_i64(kiln_type type, int64_t value) {
  if (kiln_type_is_float(type))
    return kiln_encode_f64(type, type == KILN_F64 ? (double)value : kiln_i64_to_odd(value));
  return kiln_narrow_integer(type, value);
}

/* Two elements of up to 16 bits each, the first in the low bits. */
static inline uint32_t kiln_encode_f32x2(kiln_type type, float low, float high) {
  if (type == KILN_F16)
    return kiln_narrow_f16x2(low, high);
  if (type == KILN_BF16)
    return kiln_narrow_bf16x2(low, high);
#ifdef KILN_CONVERTS_IN_PAIRS
  if (KILN_CONVERTS_IN_PAIRS(type))
    return kiln_narrow_fp8x2(type, low, high);
#endif
  return (uint32_t)(kiln_encode_f32(type, low) | kiln_encode_f32(type, high)
                                                     << kiln_type_bits(type));
}

/* In memory ----------------------------------------------------------------------------------- */

/* The bits of element `at`. Elements that share a byte fill it from its low bits. */
static inline uint64_t kiln_load_element(kiln_type type, const void *array, int64_t at) {
  if (kiln_type_bits(type) == 4)
    return ((const uint8_t *)array)[at >> 1] >> (at & 1) * 4 & 0xf;
  return kiln_load_bits(array, kiln_type_size(type), at);
}

/* Two threads must not store to one byte at once. */
static inline void kiln_store_element(kiln_type type, void *array, int64_t at, uint64_t bits) {
  if (kiln_type_bits(type) == 4) {
    uint8_t *byte = (uint8_t *)array + (at >> 1);
    *byte = (uint8_t)(at & 1 ? (*byte & 0xf) | bits << 4 : (*byte & 0xf0) | bits);
  } else {
    kiln_store_bits(array, kiln_type_size(type), at, bits);
  }
}

/* The same where another thread may store the other half of a byte. A GPU's atomics take the whole
 * word around it, and leave the rest of that as it was. */
static inline void kiln_store_element_apart(kiln_type type, void *array, int64_t at,
                                            uint64_t bits) {
  if (kiln_type_bits(type) != 4) {
    kiln_store_bits(array, kiln_type_size(type), at, bits);
    return;
  }
  typedef __typeof__(__builtin_choose_expr(KILN_ON_GPU, (uint32_t)0, (uint8_t)0)) word_t;
  uint8_t *byte = (uint8_t *)array + (at >> 1);
  const unsigned past = (unsigned)((uintptr_t)byte % sizeof(word_t)),
                 shift = 8 * past + 4 * (at & 1);
  word_t *word = (word_t *)(byte - past);
  __atomic_fetch_and(word, (word_t) ~(0xfU << shift), __ATOMIC_RELAXED);
  __atomic_fetch_or(word, (word_t)(bits << shift), __ATOMIC_RELAXED);
}

static inline float kiln_load_f32(kiln_type type, const void *array, int64_t at) {
  return kiln_decode_f32(type, kiln_load_element(type, array, at));
}

static inline double kiln_load_f64(kiln_type type, const void *array, int64_t at) {
  return kiln_decode_f64(type, kiln_load_element(type, array, at));
}

static inline int64_t kiln_load_i64(kiln_type type, const void *array, int64_t at) {
  return kiln_decode_i64(type, kiln_load_element(type, array, at));
}

static inline void kiln_store_f32(kiln_type type, void *array, int64_t at, float value) {
  kiln_store_element(type, array, at, kiln_encode_f32(type, value));
}

static inline void kiln_store_f64(kiln_type type, void *array, int64_t at, double value) {
  kiln_store_element(type, array, at, kiln_encode_f64(type, value));
}

static inline void kiln_store_i64(kiln_type type, void *array, int64_t at, int64_t value) {
  kiln_store_element(type, array, at, kiln_encode_i64(type, value));
}

#endif
