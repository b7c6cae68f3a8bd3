/* Blocks that stay for many tiles are too few to hide the wait for memory from each other. So each
 * thread copies its next slice to shared memory while it works on this one. No other thread reads
 * it there, so this needs no barrier. */
#ifndef KILN_ROWS_GPU_PREFETCH_H
#define KILN_ROWS_GPU_PREFETCH_H

#include "kiln/kernel/cp_async.h"
#include "rows/gpu/slice.h"

enum { SCALE_BYTES = CHUNKS * SCALE_HALVES * BLOCK * sizeof(kiln_vector) };

/* A load from the cache would queue behind the copies, so the scale is in shared memory too. */
KILN_GLUE void share_scale(const rows_args *args, const job *on) {
  EACH_CHUNK (chunk, at, args, on, 0) {
    const chunk_bits bits = load_chunk(args, on, ROWS_SCALE, at);
    KILN_FOR (half, SCALE_HALVES)
      *shared_scale(chunk, half) = bits.halves[half];
  }
}

/* Copies a slice to shared memory, or with `held` takes it from there. */
KILN_GLUE void pass_slice(const rows_args *args, const job *on, slice *held) {
  KILN_DYNAMIC_SHARED(shared);
  int used = SCALE_BYTES;
  KILN_FOR (i, ROWS_SCALE - ROWS_X) {
    const int bytes = VECTOR * kiln_type_size(type_of(args, ROWS_X + i)),
              each = (int)kiln_min(bytes, 16);
    KILN_FOR (half, 2) {
      if (!takes(ROWS_X + i) || half * 16 >= bytes)
        continue;
      KILN_FOR (chunk, DEPTH) {
        const chunk_place at = place_of(args, on, 0, chunk);
        char *staged = shared + used + (chunk * BLOCK + kiln_thread()) * each;
        if (held)
          held->inputs[i][chunk].halves[half] = kiln_vector_load(staged, each);
        else if (at.inside)
          kiln_cp_async(staged, address_of(args, on, ROWS_X + i, at.k) + 16 * half, each, true);
      }
      used += DEPTH * BLOCK * each;
    }
  }
}

KILN_GLUE void prefetch_slice(const rows_args *args, const job *on) {
  pass_slice(args, on, NULL);
  kiln_cp_async_commit();
}

KILN_GLUE void take_prefetched(const rows_args *args, const job *on, slice *held) {
  KILN_CP_ASYNC_WAIT(0);
  /* A ragged row's ends are too small to copy, but their neighbours have brought them to the cache.
   */
  EACH_CHUNK (chunk, at, args, on, 0)
    KILN_FOR (i, ROWS_SCALE - ROWS_X)
      if (chunk >= DEPTH && takes(ROWS_X + i))
        held->inputs[i][chunk] = load_chunk(args, on, ROWS_X + i, at);
  pass_slice(args, on, held);
}

#endif
