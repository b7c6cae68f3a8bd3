/* A tuned instance's view of its tensors, scalars and function. */
#ifndef KILN_ELEMENTWISE_APPLY_H
#define KILN_ELEMENTWISE_APPLY_H

#include "elementwise/args.h"
#include "kiln/kernel/convert.h"

enum { TENSORS = INPUTS + OUTPUTS };

#define apply_function KILN_TYPED(kiln_fn, compute_t)
#define decode KILN_TYPED(kiln_decode, compute_t)
#define encode KILN_TYPED(kiln_encode, compute_t)

typedef struct scalars {
  compute_t at[KILN_MAX_SCALARS];
} scalars;

static inline int size_of(int tensor) {
  return kiln_type_size(TYPE[tensor]);
}

static inline char *address_of(const elementwise_data *data, int tensor, kiln_index offset) {
  return (char *)data->tensor[tensor] + (int64_t)(kiln_uindex)offset * size_of(tensor);
}

static inline scalars scalars_of(const elementwise_data *data) {
  scalars result = {0};
  KILN_FOR (i, SCALARS) {
    if (COMPUTE == KILN_F32)
      result.at[i] = (compute_t)data->scalar[i].f32;
    else if (COMPUTE == KILN_F64)
      result.at[i] = (compute_t)data->scalar[i].f64;
    else
      result.at[i] = (compute_t)data->scalar[i].i64;
  }
  return result;
}

#endif
