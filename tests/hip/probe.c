/* A kernel for the stand-in's own tests, which include this file for its twin. */
#define KILN_INSTANCE probe
#define KILN_THREADS 64
#include "kiln/device.h"

enum { PROBE_SHARED_BYTES = KILN_THREADS * sizeof(int32_t) };

typedef struct probe_args {
  int32_t *sums;
  int32_t addend;
  bool diverges;
#ifdef LONGER_ARGUMENT
  int64_t unknown_to_the_host;
#endif
} probe_args;

/* Adds the addend and its mirror thread's number to each thread's sum. */
KILN_KERNEL(add, probe_args) {
  KILN_SHARED(int32_t, staged, KILN_THREADS);
  staged[kiln_thread()] = args->addend + kiln_thread();
  if (!args->diverges || kiln_thread() % 2)
    kiln_sync();
  if (kiln_block() == 0)
    args->sums[kiln_thread()] += staged[KILN_THREADS - 1 - kiln_thread()];
}
