/* The arguments of the runtime's own kernels. */
#ifndef KILN_RUNTIME_GPU_SERVICE_H
#define KILN_RUNTIME_GPU_SERVICE_H

#include <stdint.h>

#define KILN_SERVICE_THREADS 256

typedef struct kiln_compare_args {
  const unsigned char *a, *b;
  int64_t bytes;
  uint32_t *differs;
} kiln_compare_args;

#endif
