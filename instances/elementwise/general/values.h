/* A thread's values of one tensor, in the compute type: converting them, and the function. A type
 * is looked at once for all of them. */
#ifndef KILN_ELEMENTWISE_GENERAL_VALUES_H
#define KILN_ELEMENTWISE_GENERAL_VALUES_H

#include "elementwise/general/access.h"

/* `run` has floats. `run_wide` has int64_t where it computes in those, and else doubles' bits. */
typedef struct values {
  float narrow[MOST_ELEMENTS];
  int64_t wide[MOST_ELEMENTS];
} values;

static inline double as_double(int64_t bits) {
  return kiln_as_f64((uint64_t)bits);
}

static inline int64_t bits_of(double value) {
  return (int64_t)kiln_bits_f64(value);
}

/* `run` never meets the widest types, and a function of integers has no floats among its inputs. */
KILN_GLUE void decode_as(int kernel, kiln_type type, bool integers, const chunks *from,
                         values *to) {
  const int chunk = chunk_of(kernel), size = kiln_type_size(type);
  if (size * chunk > 16 || (integers && !kiln_type_is_integer(type)))
    __builtin_trap();
  KILN_FOR (e, elements_of(kernel)) {
    const uint64_t bits = kiln_vector_get(from->at[e / chunk], size, e % chunk);
    if (kernel == KERNEL_RUN)
      to->narrow[e] = kiln_decode_f32(type, bits);
    else
      to->wide[e] = integers ? kiln_decode_i64(type, bits) : bits_of(kiln_decode_f64(type, bits));
  }
}

KILN_GLUE void encode_as(int kernel, kiln_type type, bool integers, const values *from,
                         chunks *to) {
  const int chunk = chunk_of(kernel), size = kiln_type_size(type);
  if (size * chunk > 16)
    __builtin_trap();
  KILN_FOR (c, chunks_of(kernel, TENSORS)) {
    const int64_t *wide = &from->wide[c * chunk];
    if (kernel == KERNEL_RUN)
      to->at[c] = kiln_vector_encode_f32(type, &from->narrow[c * chunk], chunk);
    else if (integers)
      to->at[c] = kiln_vector_encode_i64(type, wide, chunk);
    else
      to->at[c] =
          kiln_vector_encode_f64(type, (double[]){as_double(wide[0]), as_double(wide[1])}, chunk);
  }
}

static inline bool in_integers(int kernel, const general_args *args) {
  return kernel == KERNEL_RUN_WIDE && args->compute == KILN_I64;
}

/* All floats of 8 bits share one piece of code. */
KILN_GLUE void decode_minifloats(int kernel, kiln_type type, const chunks *from, values *to) {
  const int chunk = chunk_of(kernel);
  KILN_FOR (e, elements_of(kernel)) {
    const float value =
        kiln_widen_minifloat(type, (uint32_t)kiln_vector_get(from->at[e / chunk], 1, e % chunk));
    if (kernel == KERNEL_RUN)
      to->narrow[e] = value;
    else
      to->wide[e] = bits_of(value);
  }
}

KILN_GLUE void encode_minifloats(int kernel, kiln_type type, bool integers, const values *from,
                                 chunks *to) {
  const int chunk = chunk_of(kernel);
  KILN_FOR (e, elements_of(kernel)) {
    const float value = kernel == KERNEL_RUN
                            ? from->narrow[e]
                            : kiln_narrow_to_odd(integers ? kiln_i64_to_odd(from->wide[e])
                                                          : as_double(from->wide[e]));
    to->at[e / chunk] =
        kiln_vector_put(to->at[e / chunk], 1, e % chunk, kiln_narrow_minifloat(type, value));
  }
}

#define DECODE_CASE(constant, v, n, kind, bits, ...)                                               \
  case constant:                                                                                   \
    if (KILN_IS_NARROW(KILN_CLASS_##kind, bits))                                                   \
      break;                                                                                       \
    decode_as(kernel, constant, in_integers(kernel, args), from, to);                              \
    return;
#define ENCODE_CASE(constant, v, n, kind, bits, ...)                                               \
  case constant:                                                                                   \
    if (KILN_IS_NARROW(KILN_CLASS_##kind, bits))                                                   \
      break;                                                                                       \
    encode_as(kernel, constant, in_integers(kernel, args), from, to);                              \
    return;

/* NOLINTBEGIN(bugprone-branch-clone): the narrow types' cases are alike */
KILN_GLUE void decode(int kernel, const general_args *args, int t, const chunks *from, values *to) {
  switch (args->tensor[t].type) {
    KILN_TYPE_TABLE(DECODE_CASE)
  default:
    __builtin_trap();
  }
  decode_minifloats(kernel, args->tensor[t].type, from, to);
}

/* `to` starts as zeros. */
KILN_GLUE void encode(int kernel, const general_args *args, int t, const values *from, chunks *to) {
  switch (args->tensor[t].type) {
    KILN_TYPE_TABLE(ENCODE_CASE)
  default:
    __builtin_trap();
  }
  encode_minifloats(kernel, args->tensor[t].type, in_integers(kernel, args), from, to);
}
/* NOLINTEND(bugprone-branch-clone) */

/* `get` and `put` turn a member of `values` into `type` and back. */
#define APPLY_IN(type, suffix, member, get, put)                                                   \
  KILN_FOR (e, elements_of(kernel)) {                                                              \
    type arguments[INPUTS], scalars[KILN_MAX_SCALARS] = {0}, results[OUTPUTS];                     \
    KILN_FOR (t, INPUTS)                                                                           \
      arguments[t] = (type)get(in[t].member[e]);                                                   \
    KILN_FOR (s, SCALARS)                                                                          \
      scalars[s] = args->data.scalar[s].suffix;                                                    \
    kiln_fn_##suffix(arguments, scalars, results);                                                 \
    KILN_FOR (o, OUTPUTS)                                                                          \
      out[o].member[e] = put(results[o]);                                                          \
  }

KILN_GLUE void apply(int kernel, const general_args *args, const values in[INPUTS],
                     values out[OUTPUTS]) {
  if (kernel == KERNEL_RUN)
    APPLY_IN(float, f32, narrow, (float), (float))
  else if (args->compute == KILN_F32)
    APPLY_IN(float, f32, wide, as_double, bits_of)
  else if (args->compute == KILN_F64)
    APPLY_IN(double, f64, wide, as_double, bits_of)
  else
    APPLY_IN(int64_t, i64, wide, (int64_t), (int64_t))
}

#endif
