#include "kiln/check/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t read_code(kiln_type type, const void *array, int64_t at) {
  switch (kiln_type_bits(type)) {
  case 4:
    return ((const uint8_t *)array)[at / 2] >> at % 2 * 4 & 0xf;
  case 8:
    return ((const uint8_t *)array)[at];
  case 16:
    return ((const uint16_t *)array)[at];
  case 32:
    return ((const uint32_t *)array)[at];
  case 64:
    return ((const uint64_t *)array)[at];
  default:
    abort();
  }
}

void kiln_write_code(kiln_type type, void *array, int64_t at, uint64_t code) {
  switch (kiln_type_bits(type)) {
  case 4:
    /* Another thread may be filling the byte's other half. */
    __atomic_fetch_and((uint8_t *)array + at / 2, at % 2 ? 0x0f : 0xf0, __ATOMIC_RELAXED);
    __atomic_fetch_or((uint8_t *)array + at / 2, (uint8_t)((code & 0xf) << at % 2 * 4),
                      __ATOMIC_RELAXED);
    break;
  case 8:
    ((uint8_t *)array)[at] = (uint8_t)code;
    break;
  case 16:
    ((uint16_t *)array)[at] = (uint16_t)code;
    break;
  case 32:
    ((uint32_t *)array)[at] = (uint32_t)code;
    break;
  case 64:
    ((uint64_t *)array)[at] = code;
    break;
  default:
    abort();
  }
}

/* Floats that C lacks, worked out from their rows of the type table ---------------------------- */

typedef struct float_format {
  int mantissa_bits, bias;
  int sign, largest, nan; /* codes */
  bool has_infinity;      /* whose code follows the largest */
} float_format;

static float_format format_of(kiln_type type) {
  const int width = kiln_type_mantissa_bits(type);
  const int sign = 1 << (kiln_type_exponent_bits(type) + width);
  float_format format = {width, kiln_type_bias(type), sign, .largest = sign - 1};
  switch (kiln_type_specials_of(type)) {
  case KILN_SPECIALS_IEEE:
    format.has_infinity = true;
    format.largest -= 1 << width;
    format.nan = sign - (1 << (width - 1));
    break;
  case KILN_SPECIALS_FN:
  case KILN_SPECIALS_FNU:
    format.nan = format.largest--;
    break;
  case KILN_SPECIALS_FNUZ:
    format.nan = sign;
    break;
  case KILN_SPECIALS_NONE:
    break;
  }
  return format;
}

static double power_of_two(int exponent) {
  const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
  double power = 0;
  memcpy(&power, &bits, sizeof power);
  return power;
}

static double value_of_code(kiln_type type, int code) {
  const float_format format = format_of(type);
  if (kiln_type_specials_of(type) == KILN_SPECIALS_FNU)
    return code == format.nan ? NAN : power_of_two(code - format.bias);
  const int width = format.mantissa_bits, magnitude = code & (format.sign - 1);
  const int exponent = magnitude >> width, fraction = magnitude & ((1 << width) - 1);
  double value = (exponent ? fraction + (1 << width) : 2 * fraction) *
                 power_of_two(exponent - format.bias - width);
  if (magnitude > format.largest || (format.nan && code == format.nan))
    value = format.has_infinity && fraction == 0 ? INFINITY : NAN;
  return code & format.sign ? -value : value;
}

/* For a type of powers of two alone. A tie goes up. */
static bool write_power(kiln_type type, void *array, int64_t at, double value) {
  const float_format format = format_of(type);
  const double least = power_of_two(-format.bias), largest = value_of_code(type, format.largest);
  int exponent = 0;
  const double fraction = frexp(fmin(fmax(value, least), largest), &exponent);
  kiln_write_code(
      type, array, at,
      (uint64_t)(isnan(value) ? format.nan : exponent + format.bias - (fraction < 0.75)));
  return !(value <= 0 || value >= 1.5 * largest);
}

static bool write_narrow_float(kiln_type type, void *array, int64_t at, double value) {
  const float_format format = format_of(type);
  const int width = format.mantissa_bits, bias = format.bias;
  const bool saturates = kiln_type_bits(type) <= 8;
  int magnitude = format.largest + 1;
  if (isfinite(value)) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const int found = (int)(bits >> 52 & 0x7ff) - 1023,
              exponent = found > 1 - bias ? found : 1 - bias;
    /* Counting in units of the last place, a carry runs into the exponent by itself. */
    magnitude =
        ((exponent + bias - 1) << width) + (int)rint(fabs(value) * power_of_two(width - exponent));
  }
  const bool within = magnitude <= format.largest;
  magnitude = within ? magnitude : format.largest + !saturates;
  const int sign = signbit(value) ? format.sign : 0;
  const bool has_minus_zero = format.nan != format.sign;
  const int code = magnitude || has_minus_zero ? sign | magnitude : 0;
  kiln_write_code(type, array, at, (uint64_t)(isnan(value) ? sign | format.nan : code));
  return isnan(value) ? format.nan != 0 : within || (isinf(value) && !saturates);
}

/* Any type ------------------------------------------------------------------------------------ */

int64_t kiln_read_integer(kiln_type type, const void *array, int64_t at) {
  const uint64_t code = read_code(type, array, at), highest = (uint64_t)kiln_type_highest(type);
  if (kiln_type_class_of(type) == KILN_CLASS_BOOL)
    return code != 0;
  return (int64_t)(code > highest ? code | ~highest : code);
}

double kiln_read_value(kiln_type type, const void *array, int64_t at) {
  if (type == KILN_F64)
    return ((const double *)array)[at];
  if (type == KILN_F32)
    return ((const float *)array)[at];
  return kiln_type_is_float(type) ? value_of_code(type, (int)read_code(type, array, at))
                                  : (double)kiln_read_integer(type, array, at);
}

/* The nearest number of so many binary digits, which f64 then holds exactly. */
static double rounded_to_digits(uint64_t magnitude, int digits) {
  const int dropped = 64 - __builtin_clzll(magnitude | 1) - digits;
  if (dropped <= 0)
    return (double)magnitude;
  const uint64_t kept = magnitude >> dropped, rest = magnitude - (kept << dropped);
  const uint64_t half = UINT64_C(1) << (dropped - 1);
  return (double)(kept + (rest > half || (rest == half && kept % 2))) * power_of_two(dropped);
}

static bool write_float(kiln_type type, void *array, int64_t at, double value) {
  if (type == KILN_F64) {
    ((double *)array)[at] = value;
    return true;
  }
  if (type == KILN_F32) {
    ((float *)array)[at] = (float)value;
    return isinf(value) || !isinf((float)value);
  }
  return (kiln_type_specials_of(type) == KILN_SPECIALS_FNU ? write_power : write_narrow_float)(
      type, array, at, value);
}

bool kiln_write_magnitude(kiln_type type, void *array, int64_t at, bool negative,
                          uint64_t magnitude) {
  if (kiln_type_is_float(type)) {
    const double rounded = rounded_to_digits(magnitude, kiln_type_digits(type));
    return write_float(type, array, at, negative ? -rounded : rounded);
  }
  if (kiln_type_class_of(type) == KILN_CLASS_BOOL) {
    kiln_write_code(type, array, at, magnitude != 0);
    return true;
  }
  const uint64_t most =
      negative ? -(uint64_t)kiln_type_lowest(type) : (uint64_t)kiln_type_highest(type);
  const uint64_t kept = magnitude < most ? magnitude : most;
  kiln_write_code(type, array, at, negative ? -kept : kept);
  return magnitude <= most;
}

bool kiln_write_integer(kiln_type type, void *array, int64_t at, int64_t value) {
  return kiln_write_magnitude(type, array, at, value < 0,
                              value < 0 ? -(uint64_t)value : (uint64_t)value);
}

bool kiln_write_value(kiln_type type, void *array, int64_t at, double value) {
  if (kiln_type_is_float(type))
    return write_float(type, array, at, value);
  if (kiln_type_class_of(type) == KILN_CLASS_BOOL)
    return kiln_write_integer(type, array, at, value != 0);
  const double whole = isnan(value) ? 0 : fabs(rint(value));
  return kiln_write_magnitude(type, array, at, value < 0,
                              whole < 0x1p64 ? (uint64_t)whole : UINT64_MAX) &&
         !isnan(value);
}

double kiln_round_to_type(kiln_type type, double value) {
  kiln_any_element element = {0};
  kiln_write_value(type, &element, 0, value);
  return kiln_read_value(type, &element, 0);
}

bool kiln_same_value(kiln_type type, const void *array, int64_t at, const kiln_any_element *other) {
  if (kiln_type_is_integer(type))
    return kiln_read_integer(type, array, at) == kiln_read_integer(type, other, 0);
  const double a = kiln_read_value(type, array, at), b = kiln_read_value(type, other, 0);
  return a == b || (isnan(a) && isnan(b));
}
