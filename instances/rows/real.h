/* The type that a kernel on rows computes in. An instance or a frame defines ROWS_NARROW for f32.
 *
 * Integers travel as the bits of a `real`, so that one kernel serves both. */
#ifndef KILN_ROWS_REAL_H
#define KILN_ROWS_REAL_H

#include "kiln/kernel/math.h"

#ifdef ROWS_NARROW
typedef float real;
typedef int32_t whole;
#define REAL_TYPE KILN_F32
#define REAL(function) function##_f32
#else
typedef double real;
typedef int64_t whole;
#define REAL_TYPE KILN_F64
#define REAL(function) function##_f64
#endif

static inline whole bits_of(real value) {
  return KILN_BIT_CAST(whole, real, value);
}

static inline real from_bits(whole bits) {
  return KILN_BIT_CAST(real, whole, bits);
}

/* Where an f64 kernel serves a problem that computes in f32, what f32 would have held. */
static inline real rounded_as(kiln_type compute, real value) {
  return compute == KILN_F32 ? (float)value : value;
}

#endif
