/* What the cost test must notice: a division, and an array in scratch memory. */
#define KILN_INSTANCE costly
#define KILN_THREADS 256
#include "args.h"
#include "kiln/device.h"

KILN_KERNEL(run, round_trip_args) {
  volatile int32_t spilled[256];
  spilled[kiln_thread()] = args->x[0] / args->x[1];
  args->y[0] = spilled[kiln_thread()];
}
