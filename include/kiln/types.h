/* Element types, shared by callers, the runtime and kernels. See docs/types.md.
 *
 * Each query reads kiln/type_table.h, and folds to a constant when its type is one. For a value
 * that is no type, each gives 0 or false. */
#ifndef KILN_TYPES_H
#define KILN_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kiln/type_table.h"

#define KILN_MAX_RANK 8

#define KILN_ROW_CONSTANT(constant, value, ...) constant = (value),
typedef enum kiln_type {
  KILN_NO_TYPE = 0, /* in a description: infer it */
  KILN_TYPE_TABLE(KILN_ROW_CONSTANT)
} kiln_type;

/* The types are 1 to KILN_TYPE_COUNT. */
#define KILN_ROW_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses): a term of a sum */
#define KILN_TYPE_COUNT (0 KILN_TYPE_TABLE(KILN_ROW_ONE))

typedef enum kiln_type_class {
  KILN_CLASS_NONE = 0,
  KILN_CLASS_FLOAT = 1,
  KILN_CLASS_SIGNED = 2,
  KILN_CLASS_UNSIGNED = 3,
  KILN_CLASS_BOOL = 4 /* stored as 0 or 1; any other byte reads as 1 */
} kiln_type_class;

/* Which of a float's codes are not finite numbers. A type with no infinity saturates. */
typedef enum kiln_type_specials {
  KILN_SPECIALS_NONE = 0,
  KILN_SPECIALS_IEEE = 1, /* the highest exponent holds the infinities and NaN */
  KILN_SPECIALS_FN = 2,   /* the highest magnitude is NaN */
  KILN_SPECIALS_FNUZ = 3, /* the code of -0 is NaN */
  KILN_SPECIALS_FNU = 4   /* as FN, with no sign, no zero and no subnormals */
} kiln_type_specials;

typedef struct kiln_type_info {
  kiln_type type;
  kiln_type_class type_class;
  int32_t bits;                               /* that an element takes in memory */
  int32_t exponent_bits, mantissa_bits, bias; /* of a float; the mantissa is the stored part */
  kiln_type_specials specials;
  int32_t dlpack; /* its DLDataTypeCode, which goes with `bits` */
  const char *name;
  const char *aliases; /* other names, with spaces between */
  const char *numpy;   /* its dtype's code, such as "f4", or "" if NumPy lacks it */
} kiln_type_info;

/* Defines a query that returns one column. */
#define KILN_TYPE_COLUMN(result, query, CASE)                                                      \
  static inline result query(kiln_type type) {                                                     \
    switch (type) {                                                                                \
      KILN_TYPE_TABLE(CASE)                                                                        \
    default:                                                                                       \
      return (result)0;                                                                            \
    }                                                                                              \
  }
/* clang-format off */
#define KILN_ROW_CLASS(c, v, n, kind, ...)             case c: return KILN_CLASS_##kind;
#define KILN_ROW_BITS(c, v, n, k, bits, ...)           case c: return bits;
#define KILN_ROW_SIZE(c, v, n, k, bits, ...)           case c: return (bits) / 8;
#define KILN_ROW_EXPONENT(c, v, n, k, b, bits, ...)    case c: return bits;
#define KILN_ROW_MANTISSA(c, v, n, k, b, e, bits, ...) case c: return bits;
#define KILN_ROW_BIAS(c, v, n, k, b, e, m, bias, ...)  case c: return bias;
#define KILN_ROW_SPECIALS(c, v, n, k, b, e, m, x, specials, ...)                                   \
  case c: return KILN_SPECIALS_##specials;
/* clang-format on */

/* NOLINTBEGIN(bugprone-branch-clone): rows may share a value */
KILN_TYPE_COLUMN(kiln_type_class, kiln_type_class_of, KILN_ROW_CLASS)
KILN_TYPE_COLUMN(int, kiln_type_bits, KILN_ROW_BITS)
/* Bytes per element. It is 0 too for a type of under 8 bits: see kiln_type_bytes. */
KILN_TYPE_COLUMN(int, kiln_type_size, KILN_ROW_SIZE)
KILN_TYPE_COLUMN(int, kiln_type_exponent_bits, KILN_ROW_EXPONENT)
KILN_TYPE_COLUMN(int, kiln_type_mantissa_bits, KILN_ROW_MANTISSA)
KILN_TYPE_COLUMN(int, kiln_type_bias, KILN_ROW_BIAS)
KILN_TYPE_COLUMN(kiln_type_specials, kiln_type_specials_of, KILN_ROW_SPECIALS)
/* NOLINTEND(bugprone-branch-clone) */

static inline bool kiln_type_is_valid(kiln_type type) {
  return kiln_type_class_of(type) != KILN_CLASS_NONE;
}

static inline bool kiln_type_is_float(kiln_type type) {
  return kiln_type_class_of(type) == KILN_CLASS_FLOAT;
}

/* bool counts: it is the integers 0 and 1. */
static inline bool kiln_type_is_integer(kiln_type type) {
  return kiln_type_is_valid(type) && !kiln_type_is_float(type);
}

/* Floats of 8 bits or fewer, and integers of 4. They are for storage, and few ops take them. */
#define KILN_IS_NARROW(type_class, bits) ((bits) < ((type_class) == KILN_CLASS_FLOAT ? 16 : 8))

static inline bool kiln_type_is_narrow(kiln_type type) {
  return kiln_type_is_valid(type) && KILN_IS_NARROW(kiln_type_class_of(type), kiln_type_bits(type));
}

/* The bytes that `count` consecutive elements take, a last part of a byte included. */
static inline int64_t kiln_type_bytes(kiln_type type, int64_t count) {
  const int bits = kiln_type_bits(type);
  return bits % 8 == 0 ? count * (bits / 8) : count / 8 * bits + (count % 8 * bits + 7) / 8;
}

/* Its precision in binary digits, as std::numeric_limits counts them: 24 for f32, and 7 for i8. */
static inline int kiln_type_digits(kiln_type type) {
  switch (kiln_type_class_of(type)) {
  case KILN_CLASS_FLOAT:
    return kiln_type_mantissa_bits(type) + 1;
  case KILN_CLASS_SIGNED:
    return kiln_type_bits(type) - 1;
  case KILN_CLASS_BOOL:
    return 1;
  default:
    return kiln_type_bits(type);
  }
}

/* An integer type's limits. */
static inline int64_t kiln_type_highest(kiln_type type) {
  /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): every integer has 1 to 63 digits */
  return kiln_type_is_integer(type) ? INT64_MAX >> (63 - kiln_type_digits(type)) : 0;
}

static inline int64_t kiln_type_lowest(kiln_type type) {
  return kiln_type_class_of(type) == KILN_CLASS_SIGNED ? -kiln_type_highest(type) - 1 : 0;
}

/* The exponent of its largest magnitude: 15 for f16, and 7 for both i8 and u8. */
static inline int kiln_type_max_exponent(kiln_type type) {
  if (kiln_type_is_integer(type))
    return kiln_type_digits(type) - (kiln_type_lowest(type) == 0);
  const kiln_type_specials specials = kiln_type_specials_of(type);
  const int reserved = specials == KILN_SPECIALS_IEEE || specials == KILN_SPECIALS_FNU;
  return (1 << kiln_type_exponent_bits(type)) - 1 - reserved - kiln_type_bias(type);
}

/* The largest finite value of a type of up to 32 bits. */
static inline double kiln_type_largest(kiln_type type) {
  if (!kiln_type_is_float(type))
    return (double)kiln_type_highest(type);
  const int unused = 1 + (kiln_type_specials_of(type) == KILN_SPECIALS_FN);
  /* NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): every float has under 63 digits */
  double value = (double)((INT64_C(1) << kiln_type_digits(type)) - unused) /
                 (double)(INT64_C(1) << kiln_type_mantissa_bits(type));
  for (int i = 0; i < kiln_type_max_exponent(type); i++)
    value *= 2;
  return value;
}

/* Whether `type` holds every value of `other` exactly, infinities and NaN included. */
static inline bool kiln_type_holds(kiln_type type, kiln_type other) {
  if (!kiln_type_is_valid(other) || kiln_type_digits(type) < kiln_type_digits(other))
    return false;
  if (kiln_type_is_integer(type))
    return kiln_type_is_integer(other) && kiln_type_lowest(type) <= kiln_type_lowest(other);
  if (kiln_type_max_exponent(type) < kiln_type_max_exponent(other))
    return false;
  /* IEEE has the infinities, NaN and -0; FN has the last two; and the others only NaN. */
  const kiln_type_specials has = kiln_type_specials_of(type), needs = kiln_type_specials_of(other);
  if (has == KILN_SPECIALS_FNU)
    return type == other;
  if (needs != KILN_SPECIALS_NONE && (has == KILN_SPECIALS_NONE || has > needs))
    return false;
  /* The least subnormal is 2^(1 - bias - mantissa bits). FNU's least number is half of that. */
  return kiln_type_is_integer(other) ||
         kiln_type_bias(type) + kiln_type_digits(type) >=
             kiln_type_bias(other) + kiln_type_digits(other) + (needs == KILN_SPECIALS_FNU);
}

/* What a function of tensors of these types computes in: f32, f64 or i64. `integral` says that it
 * gives integers for integers. generator/kiln/types.lua has the same rule, for specs. */
static inline kiln_type kiln_type_compute(const kiln_type *types, int count, bool integral) {
  bool integers = true, wide = false;
  for (int i = 0; i < count; i++) {
    integers = integers && kiln_type_is_integer(types[i]);
    wide = wide || kiln_type_bits(types[i]) > 32;
  }
  if (integers)
    return integral ? KILN_I64 : KILN_F64;
  return wide ? KILN_F64 : KILN_F32;
}

/* What a cast computes in. An integer that a float would round on the way stays an integer. */
static inline kiln_type kiln_type_compute_cast(kiln_type from, kiln_type to) {
  const kiln_type both[] = {from, to}, usual = kiln_type_compute(both, 2, true);
  return kiln_type_holds(usual, from) || to == usual ? usual : KILN_I64;
}

#endif
