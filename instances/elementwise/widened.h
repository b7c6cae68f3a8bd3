/* The function on values of any type. An f64 holds each of them exactly, and each result that a
 * store could tell apart. */
#ifndef KILN_ELEMENTWISE_WIDENED_H
#define KILN_ELEMENTWISE_WIDENED_H

#include "elementwise/args.h"

enum { TENSORS = INPUTS + OUTPUTS };

#define APPLY_IN(type, suffix)                                                                     \
  do {                                                                                             \
    type narrow_in[INPUTS], scalar[KILN_MAX_SCALARS] = {0}, narrow_out[OUTPUTS];                   \
    KILN_FOR (t, INPUTS)                                                                           \
      narrow_in[t] = (type)in[t];                                                                  \
    KILN_FOR (s, SCALARS)                                                                          \
      scalar[s] = data->scalar[s].suffix;                                                          \
    kiln_fn_##suffix(narrow_in, scalar, narrow_out);                                               \
    KILN_FOR (o, OUTPUTS)                                                                          \
      out[o] = (double)narrow_out[o];                                                              \
  } while (0)

static inline void apply_widened(const elementwise_data *data, kiln_type compute,
                                 const double in[INPUTS], double out[OUTPUTS]) {
  if (compute == KILN_F32)
    APPLY_IN(float, f32);
  else if (compute == KILN_F64)
    APPLY_IN(double, f64);
  else
    APPLY_IN(int64_t, i64);
}

#endif
