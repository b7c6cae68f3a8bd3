/* The one thread that fills the stages. It knows a factor only by `box_of`. */
#ifndef KILN_GEMM_HOPPER_PRODUCER_H
#define KILN_GEMM_HOPPER_PRODUCER_H

#include "gemm/hopper/ring.h"

/* Blocks that need the same tile each load some of its lines, for all of them. */
typedef struct sharing {
  int blocks, mine;
  uint16_t ranks;
} sharing;

static inline sharing sharing_of(int role) {
  const int rank = cluster_rank(), down = rank % CLUSTER_M, across = rank / CLUSTER_M % CLUSTER_N;
  const int column = (1 << CLUSTER_M) - 1, row = ((1 << SHARERS) - 1) / column;
  return role == A ? (sharing){CLUSTER_N, across, (uint16_t)(row << (rank - across * CLUSTER_M))}
                   : (sharing){CLUSTER_M, down, (uint16_t)(column << (rank - down))};
}

/* With no ring, it only brings the tile into the cache. */
KILN_GLUE void load_tile(const gemm_args *args, const task *of, int role, int step, const ring *to,
                         uint64_t policy) {
  const sharing shared = sharing_of(role);
  const int line = shared.mine * (panel_lines(role) / shared.blocks);
  KILN_FOR (panel, tile_side(role) * TILE_K / (panel_lines(role) * LINE)) {
    const box from = box_of(args, of, role, of->start[role] + (along_k(role) ? line : panel * LINE),
                            step * TILE_K + (along_k(role) ? panel * LINE : line));
    const int offset = (panel * panel_lines(role) + line) * LINE_BYTES;
    if (!to)
      prefetch_box(from);
    else
      load_box(from, tile_address(to, role) + offset, full_barrier(to, to->stage), policy,
               shared.blocks > 1, shared.ranks);
  }
}

/* While the launch before is still running. The cache is coherent, so this reads nothing early.
 * More than two steps would only delay the real loads. */
static inline void warm_up(const gemm_args *args) {
  const task first = task_at(args, first_task());
  KILN_FOR (role, STORE_IS_TMA ? 3 : 2)
    prefetch_map(maps_of_run() + role);
  KILN_NO_UNROLL
  for (int i = 0; i < kiln_min(first.steps.count, 2); i++) {
    load_tile(args, &first, B, first.steps.first + i, NULL, 0);
    load_tile(args, &first, A, first.steps.first + i, NULL, 0);
  }
}

static inline void produce(const gemm_args *args, const bool streamed[2], ring at) {
  const uint64_t policies[] = {cache_policy(streamed[A]), cache_policy(streamed[B])};
  EACH_TASK (index, args) {
    const task now = task_at(args, index);
    KILN_NO_UNROLL
    for (int i = 0; i < now.steps.count; i++, advance(&at)) {
      barrier_await(empty_barrier(&at, at.stage), !at.parity);
      barrier_expect(full_barrier(&at, at.stage), A_BYTES + B_BYTES);
      load_tile(args, &now, B, now.steps.first + i, &at, policies[B]);
      load_tile(args, &now, A, now.steps.first + i, &at, policies[A]);
    }
  }
  /* The block must outlive the others' arrivals at its barriers. */
  KILN_NO_UNROLL
  for (int i = 0; SHARERS > 1 && i < STAGES; i++, advance(&at))
    barrier_await(empty_barrier(&at, at.stage), !at.parity);
}

#endif
