/* Element types, shared by callers, the runtime and kernels. */
#ifndef KILN_TYPES_H
#define KILN_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KILN_MAX_RANK 8

typedef enum kiln_type {
  KILN_NO_TYPE = 0, /* in a description: infer it */
  KILN_F64 = 1,
  KILN_F32 = 2,
  KILN_F16 = 3,
  KILN_BF16 = 4,
  KILN_I32 = 5,
  KILN_I8 = 6,
  KILN_I64 = 7 /* functions of integers compute in it; no tensor has it */
} kiln_type;

/* Bytes per element, or 0 for a value that is no type. */
static inline int kiln_type_size(kiln_type type) {
  switch (type) {
  case KILN_F64:
  case KILN_I64:
    return 8;
  case KILN_F32:
  case KILN_I32:
    return 4;
  case KILN_F16:
  case KILN_BF16:
    return 2;
  case KILN_I8:
    return 1;
  default:
    return 0;
  }
}

static inline bool kiln_type_is_integer(kiln_type type) {
  return type == KILN_I8 || type == KILN_I32 || type == KILN_I64;
}

#endif
