#include "kiln/check/values.h"

#include <math.h>
#include <string.h>

/* The two 16-bit formats differ only in where the exponent ends. */
static int fraction_bits(kiln_type type) {
  return type == KILN_F16 ? 10 : 7;
}

static int bias_of(kiln_type type) {
  return type == KILN_F16 ? 15 : 127;
}

static double power_of_two(int exponent) {
  const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
  double power = 0;
  memcpy(&power, &bits, sizeof power);
  return power;
}

static double from_half(kiln_type type, uint16_t bits) {
  const int width = fraction_bits(type), bias = bias_of(type);
  const int exponent = (bits & 0x7fff) >> width, fraction = bits & ((1 << width) - 1);
  double magnitude = fraction ? NAN : INFINITY;
  if (exponent <= 2 * bias)
    magnitude =
        (exponent ? fraction + (1 << width) : 2 * fraction) * power_of_two(exponent - bias - width);
  return bits >> 15 ? -magnitude : magnitude;
}

static uint16_t to_half(kiln_type type, double value) {
  const int width = fraction_bits(type), bias = bias_of(type);
  const int sign = signbit(value) ? 0x8000 : 0, infinity = (2 * bias + 1) << width;
  if (!isfinite(value))
    return (uint16_t)(sign | infinity | (isnan(value) ? 1 << (width - 1) : 0));
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  const int found = (int)(bits >> 52 & 0x7ff) - 1023,
            exponent = found > 1 - bias ? found : 1 - bias;
  /* Counting in units of the last place, a carry runs into the exponent by itself. */
  const int units = (int)rint(fabs(value) * power_of_two(width - exponent));
  const int magnitude = ((exponent + bias - 1) << width) + units;
  return (uint16_t)(sign | (magnitude < infinity ? magnitude : infinity));
}

static double to_integer(double value, double most) {
  return isnan(value) ? 0 : fmax(-most - 1, fmin(rint(value), most));
}

double kiln_read_value(kiln_type type, const void *array, int64_t at) {
  switch (type) {
  case KILN_F64:
    return ((const double *)array)[at];
  case KILN_F32:
    return ((const float *)array)[at];
  case KILN_I32:
    return ((const int32_t *)array)[at];
  case KILN_I8:
    return ((const int8_t *)array)[at];
  default:
    return from_half(type, ((const uint16_t *)array)[at]);
  }
}

void kiln_write_value(kiln_type type, void *array, int64_t at, double value) {
  switch (type) {
  case KILN_F64:
    ((double *)array)[at] = value;
    break;
  case KILN_F32:
    ((float *)array)[at] = (float)value;
    break;
  case KILN_I32:
    ((int32_t *)array)[at] = (int32_t)to_integer(value, INT32_MAX);
    break;
  case KILN_I8:
    ((int8_t *)array)[at] = (int8_t)to_integer(value, INT8_MAX);
    break;
  default:
    ((uint16_t *)array)[at] = to_half(type, value);
  }
}

double kiln_round_to_type(kiln_type type, double value) {
  union {
    double f64;
    float f32;
    int32_t i32;
    uint16_t half;
  } element = {0};
  kiln_write_value(type, &element, 0, value);
  return kiln_read_value(type, &element, 0);
}
