/* The runtime's own kernels. This file is compiled for each GPU target, not for the host. */
#include "service.h"

#define KILN_INSTANCE kiln_service
#define KILN_THREADS KILN_SERVICE_THREADS
#include "common/vector.h"
#include "kiln/device.h"

KILN_KERNEL(compare, kiln_compare_args) {
  const int64_t first = (int64_t)kiln_block() * KILN_THREADS + kiln_thread();
  const int64_t threads = (int64_t)kiln_blocks() * KILN_THREADS, vectors = args->bytes / 16;
  kiln_vector differences = {0};
  for (int64_t i = first; i < vectors; i += threads)
    differences |= kiln_vector_load(args->a + i * 16, 16) ^ kiln_vector_load(args->b + i * 16, 16);
  const int64_t last = vectors * 16 + first;
  if (last < args->bytes)
    differences[0] |= args->a[last] ^ args->b[last];
  if (differences[0] | differences[1] | differences[2] | differences[3])
    __atomic_store_n(args->differs, 1, __ATOMIC_RELAXED);
}
