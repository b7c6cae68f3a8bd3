/* The frame that transposes tiles, and the buffers that it needs for them. */
#ifndef KILN_ELEMENTWISE_CPU_TILED_FRAME_H
#define KILN_ELEMENTWISE_CPU_TILED_FRAME_H

#include "elementwise/cpu/frame.h"

/* How far a tile's side B may grow. The stack holds a pointer to each row, and all the buffers. */
enum { MOST_ROWS = 1024, TILE_BUFFER_BYTES = KILN_CPU_STACK_BYTES - (9 << 10) };

/* A broadcast input, or an output that bypasses the cache, passes through a buffer of so many rows
 * of `tile_b` elements, which stays in the first-level cache. */
static inline int64_t staged_rows(int64_t tile_a, int64_t tile_b) {
  return kiln_min(kiln_round_up(kiln_ceil_div(512, tile_b), 4), tile_a);
}

/* Of one tensor. `streamed` is an output that bypasses the cache. A transpose overwrites up to a
 * vector past its tile. */
static inline int64_t buffer_bytes(elementwise_access access, bool streamed, int64_t tile_a,
                                   int64_t tile_b, kiln_type type) {
  if (access != ACCESS_TURNED && access != ACCESS_SPLAT && !streamed)
    return 0;
  const int64_t rows = access == ACCESS_TURNED ? tile_a : staged_rows(tile_a, tile_b);
  return kiln_round_up(kiln_type_bytes(type, rows * tile_b), KILN_CACHE_LINE) + KILN_CACHE_LINE;
}

void KILN_FRAME(elementwise_tiles)(const sided_args *args, const inner_loop *loop,
                                   const kiln_team *team);

#endif
