/* Reading and writing BatchNorm's tensors by role, in the instance's acc_t. With READS_TYPES, their
 * types come from the argument, and else from the parameters. */
#ifndef KILN_BATCHNORM_ACCESS_H
#define KILN_BATCHNORM_ACCESS_H

#include "batchnorm/args.h"
#include "kiln/kernel/convert.h"

static inline kiln_type type_of(const batchnorm_args *args, int role) {
  if (!READS_TYPES)
    return type_by_role(role, X_TYPE, DY_TYPE, RESULT_TYPE, SCALE_TYPE, GRAD_TYPE, STAT_TYPE);
  const kiln_type type = args->type[role];
  /* Only the function's inputs may be integers. */
  if ((role < KILN_BN_OPERAND || role >= KILN_BN_SCALE) && !kiln_type_is_float(type))
    __builtin_unreachable();
  return type;
}

static inline int size_of(const batchnorm_args *args, int role) {
  return kiln_type_size(type_of(args, role));
}

static inline char *address_of(const batchnorm_args *args, int role, kiln_index offset) {
  return (char *)args->data[role] + (int64_t)(kiln_uindex)offset * size_of(args, role);
}

static inline acc_t decode(const batchnorm_args *args, int role, uint64_t bits) {
  return KILN_TYPED(kiln_decode, acc_t)(type_of(args, role), bits);
}

static inline acc_t read_at(const batchnorm_args *args, int role, kiln_index offset) {
  return decode(args, role, kiln_load_bits(args->data[role], size_of(args, role), offset));
}

static inline void write_at(const batchnorm_args *args, int role, kiln_index offset, acc_t value) {
  kiln_store_bits(args->data[role], size_of(args, role), offset,
                  KILN_TYPED(kiln_encode, acc_t)(type_of(args, role), value));
}

#endif
