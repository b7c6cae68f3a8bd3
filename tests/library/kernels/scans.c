/* Every scan, of one value from each thread. */
#define KILN_INSTANCE scans
#define KILN_THREADS LIBRARY_THREADS
#define KILN_INDEX_BITS 32
#include "args.h"
#include "kiln/kernel/scan.h"

KILN_KERNEL(run, library_args) {
  const affine map = ((const library_input *)args->in)[kiln_thread()].map;
  scanned *out = (scanned *)args->out + kiln_thread();
  out->lanes = KILN_WAVE;
  out->in_eights = KILN_WAVE_SCAN(compose, map, 8);
  out->in_wave = KILN_WAVE_SCAN(compose, map, KILN_WAVE);
  affine carry = {.scale = 1};
  KILN_NO_UNROLL
  for (int round = 0; round < 2; round++)
    out->inclusive[round] = KILN_BLOCK_SCAN(compose, map, &carry);
  carry = (affine){.scale = 1};
  KILN_NO_UNROLL
  for (int round = 0; round < 2; round++)
    out->exclusive[round] = KILN_BLOCK_EXCLUSIVE_SCAN(compose, map, &carry);
  out->total = carry;
}
