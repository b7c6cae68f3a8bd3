/* The Hopper kernel's shared memory, the tiles that its blocks take, and what it knows of its op.
 */
#ifndef KILN_GEMM_HOPPER_TILES_H
#define KILN_GEMM_HOPPER_TILES_H

#include "gemm/gpu/accumulators.h"
#include "gemm/gpu/major.h"
#include "gemm/hopper/args.h"
#include "kiln/kernel/pipeline.h"
#include "kiln/kernel/tma.h"

/* Whether a warp adds to each stage, as `hopper_scaled`'s does its scales. */
#ifndef BY_LANES
#define BY_LANES false
#endif

enum {
  LINE = LINE_BYTES / SIZE,
  A_BYTES = TILE_M * TILE_K * SIZE,
  B_BYTES = TILE_N * TILE_K * SIZE,
  CONSUMER_WARPS = 4 * CONSUMERS,
  /* All of a's stages, then b's, then each warp's buffer for the epilogue, then the barriers. */
  EPILOGUE_AT = STAGES * (A_BYTES + B_BYTES),
  BARRIERS_AT = EPILOGUE_AT + CONSUMER_WARPS * WARP_BYTES,
  /* The blocks of a cluster that work on one part of K, and multicast their loads to each other. */
  PEERS = CLUSTER_M * CLUSTER_N,
  CLUSTER = PEERS * CLUSTER_K
};

static inline int tile_side(int axis) {
  return axis == AXIS_M ? (int)TILE_M : (int)TILE_N;
}

static inline int panel_lines(int role) {
  return is_k_major(role) ? tile_side(role) : (int)TILE_K;
}

static inline uint32_t tile_address(const char *shared, int role, int stage) {
  return kiln_shared_address(shared) +
         (role == A ? stage * A_BYTES : STAGES * A_BYTES + stage * B_BYTES);
}

/* Ranks go along M first, then N, then K. Unlike kiln_cluster_rank, this folds for a size of 1. */
static inline int cluster_rank(void) {
  return (int)kiln_mod(kiln_block(), CLUSTER);
}

static inline kiln_pipeline pipeline_in(const char *shared) {
  return (kiln_pipeline){.barriers = kiln_shared_address(shared) + BARRIERS_AT,
                         .stages = STAGES,
                         .peers = PEERS,
                         .first_peer = cluster_rank() / PEERS * PEERS,
                         .by_lanes = BY_LANES};
}

/* This block's part of its cluster's work tile. */
typedef struct block_tile {
  work_tile work;
  int start[2]; /* its first row and column */
  k_range k;
} block_tile;

/* All that the kernel knows of its op. It is a constant, so the calls are inlined. */
typedef struct hopper_op {
  k_range (*k_range)(const hopper_args *args, const work_tile *work, kiln_index part);
  bool k_may_be_empty;
  /* The box of a or b that starts at a coordinate. */
  kiln_tma_box (*box)(const hopper_args *args, const block_tile *of, int role, int outer, int k);
  /* With `store: direct`, a vector of accumulators. The coordinate may be past d's edge. */
  void (*store)(const hopper_args *args, const work_tile *work, int row, int column,
                const acc_t acc[D_VECTOR]);
  /* With `store: scatter`, where a row starts in d, in 16 bytes. It is negative for one to drop. */
  int (*locate_row)(const hopper_args *args, int product, int outer_product, int row);
  /* The work tile that comes at a place in the order, or NULL for the scheduler's own. */
  kiln_index (*order)(const hopper_args *args, kiln_index index);
} hopper_op;

/* A product's coordinate along the last axis of a map. */
static inline int outer_batch(const hopper_args *args, int role, const gemm_batch *batch) {
  if (BATCH_AXES == 2)
    return role == D || args->gemm.data.tensor[role].batch_strides[1] ? batch->at[1] : 0;
  int at = 0;
  KILN_FOR (i, BATCH_AXES - 1)
    at += batch->at[1 + i] * args->batch_steps[role][i];
  return at;
}

/* hopper_op's `box` for an operand that is a plain matrix. */
static inline kiln_tma_box plain_box(const hopper_args *args, const block_tile *of, int role,
                                     int outer, int k) {
  const bool broadcasts = args->gemm.data.tensor[role].batch_strides[0] == 0;
  const gemm_batch *batch = &of->work.batch;
  return (kiln_tma_box){.map = KILN_TMA_MAPS(run) + role,
                        .rank = MAP_RANK,
                        .at = {is_k_major(role) ? k : outer, is_k_major(role) ? outer : k,
                               broadcasts ? 0 : batch->at[0], outer_batch(args, role, batch)}};
}

/* Which part of K this block takes. */
static inline kiln_index k_part_of(const work_tile *work) {
  return (SPLIT ? work->split : 0) * CLUSTER_K + cluster_rank() / PEERS;
}

static inline block_tile tile_of_rank(work_tile work, k_range k, int rank) {
  return (block_tile){work,
                      {(work.tile[AXIS_M] * CLUSTER_M + rank % CLUSTER_M) * TILE_M,
                       (work.tile[AXIS_N] * CLUSTER_N + rank / CLUSTER_M % CLUSTER_N) * TILE_N},
                      k};
}

static inline block_tile block_tile_in(work_tile work, k_range k) {
  return tile_of_rank(work, k, cluster_rank());
}

static inline block_tile block_tile_at(const hopper_args *args, const hopper_op *op,
                                       kiln_index index) {
  const work_tile work = work_tile_at(&args->gemm, op->order ? op->order(args, index) : index);
  return block_tile_in(work, op->k_range(args, &work, k_part_of(&work)));
}

static inline kiln_index first_work_tile(void) {
  return kiln_div(kiln_block(), CLUSTER);
}

#endif
