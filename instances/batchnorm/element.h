/* BatchNorm's arithmetic for one element, with the fused function. */
#ifndef KILN_BATCHNORM_ELEMENT_H
#define KILN_BATCHNORM_ELEMENT_H

#include "batchnorm/access.h"
#include "batchnorm/formula.h"

/* The M x K tensors that this instance may have are the roles below DATA. */
enum { OPERANDS = INPUTS - 1, DATA = KILN_BN_OPERAND + OPERANDS };

static inline bool is_data(int role) {
  return role != KILN_BN_DY || BACKWARD;
}

#define EACH_DATA(t)                                                                               \
  KILN_FOR (t, DATA)                                                                               \
    if (is_data(t))

#define FUSE_IN(type)                                                                              \
  do {                                                                                             \
    type in[INPUTS] = {(type)value}, scalars[KILN_MAX_SCALARS] = {0}, out[1];                      \
    KILN_FOR (i, OPERANDS)                                                                         \
      in[1 + i] = (type)values[KILN_BN_OPERAND + i];                                               \
    KILN_FOR (i, SCALARS)                                                                          \
      scalars[i] = (type)args->function_scalars[i];                                                \
    KILN_TYPED(kiln_fn, type)(in, scalars, out);                                                   \
    value = (acc_t)out[0];                                                                         \
  } while (0)

/* `values` has one element of each M x K input, by role. */
static inline acc_t fuse(const batchnorm_args *args, acc_t value, const acc_t values[DATA]) {
  if ((GENERAL ? args->compute : COMPUTE_TYPE) == KILN_F32)
    FUSE_IN(float);
  else
    FUSE_IN(double);
  return value;
}

static inline void add_gradient(const batchnorm_args *args, gradient_sums *to, acc_t mean,
                                const acc_t values[DATA]) {
  const acc_t dy = fuse(args, values[KILN_BN_DY], values);
  to->dy += dy;
  to->dy_x += dy * (values[KILN_BN_X] - mean);
}

static inline acc_t result_of(const batchnorm_args *args, formula by, const acc_t values[DATA]) {
  const acc_t line = by.slope * (values[KILN_BN_X] - by.mean) + by.bias;
  return BACKWARD ? by.gain * fuse(args, values[KILN_BN_DY], values) + line
                  : fuse(args, line, values);
}

#endif
