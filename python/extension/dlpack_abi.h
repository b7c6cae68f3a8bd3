/* The parts of DLPack 1's binary interface that Kiln reads, so that a build needs no header of it.
 * The layouts and the numbers are from https://dmlc.github.io/dlpack. */
#ifndef KILN_PYTHON_DLPACK_ABI_H
#define KILN_PYTHON_DLPACK_ABI_H

#include <stdint.h>

enum {
  DLPACK_CPU = 1,
  DLPACK_CUDA = 2,
  DLPACK_CUDA_HOST = 3,
  DLPACK_ROCM = 10,
  DLPACK_ROCM_HOST = 11,
  DLPACK_CUDA_MANAGED = 13
};

enum { DLPACK_MAJOR = 1, DLPACK_READ_ONLY = 1 };

typedef struct dlpack_device {
  int32_t type, index;
} dlpack_device;

typedef struct dlpack_tensor {
  char *data;
  dlpack_device device;
  int32_t rank;
  uint8_t code, bits;
  uint16_t lanes;
  const int64_t *shape;
  const int64_t *strides; /* NULL is row-major */
  uint64_t byte_offset;
} dlpack_tensor;

/* In a capsule named "dltensor_versioned". One named "dltensor" starts with the tensor. */
typedef struct dlpack_versioned {
  uint32_t major, minor;
  void *owner, *deleter;
  uint64_t flags;
  dlpack_tensor tensor;
} dlpack_versioned;

/* The C exchange API. Its functions return 0, or set a Python exception. */
typedef struct dlpack_exchange {
  uint32_t major, minor;
  void *earlier_version, *allocate, *share, *adopt;
  int (*view)(void *array, dlpack_tensor *tensor); /* may be NULL */
  int (*current_stream)(int32_t device_type, int32_t index, void **stream);
} dlpack_exchange;

#endif
