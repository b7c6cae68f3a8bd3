/* Every reduction, of one value from each thread. */
#define KILN_INSTANCE reductions
#define KILN_THREADS LIBRARY_THREADS
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/kernel/reduce.h"

#define REDUCE_GROUPS(i, threads)                                                                  \
  out->first[i] = KILN_BLOCK_REDUCE(compose, map, threads);                                        \
  out->all[i] = KILN_BLOCK_ALLREDUCE(compose, map, threads);

static inline void reduce_row(const library_args *args, int row) {
  const int me = row * KILN_THREADS + kiln_thread();
  const library_input in = ((const library_input *)args->in)[me];
  reduced *out = (reduced *)args->out + me;
  /* The second round reuses the first one's shared memory. */
  KILN_NO_UNROLL
  for (int round = 0; round < 2; round++) {
    const affine map = round ? in.map : (affine){0};
    EACH_GROUP(REDUCE_GROUPS)
    out->wave = KILN_WAVE_ALLREDUCE(compose, map, KILN_WAVE);
    out->cluster = KILN_CLUSTER_ALLREDUCE(compose, map);
  }
  out->lanes = KILN_WAVE;
  out->maximum = KILN_WAVE_REDUCE(KILN_MAXIMUM, in.number, 8);
  out->minimum = KILN_WAVE_REDUCE(KILN_MINIMUM, in.number, 8);
  out->sum = KILN_WAVE_REDUCE(KILN_SUM, (double)in.number, 8);
  const KILN_WELFORD(float) one = {.mean = in.number, .count = 1};
  out->state = KILN_BLOCK_ALLREDUCE(kiln_welford_merge, one, 128);
}

KILN_KERNEL(run, library_args) {
  KILN_NO_UNROLL
  for (int row = kiln_block(); row < args->rows; row += kiln_blocks())
    reduce_row(args, row);
}
