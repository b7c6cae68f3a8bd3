/* The stages in shared memory, and the barriers by which producer and consumers hand them over. */
#ifndef KILN_GEMM_HOPPER_RING_H
#define KILN_GEMM_HOPPER_RING_H

#include "gemm/hopper/args.h"
#include "gemm/hopper/ptx.h"

enum {
  SIZE = sizeof(type_t),
  LINE = LINE_BYTES / SIZE,
  A_BYTES = TILE_M * TILE_K * SIZE,
  B_BYTES = TILE_N * TILE_K * SIZE,
  CONSUMER_WARPS = 4 * CONSUMERS,
  /* All of a's stages, then b's, then each warp's room for results, then the barriers. */
  RESULTS_AT = STAGES * (A_BYTES + B_BYTES),
  BARRIERS_AT = RESULTS_AT + CONSUMER_WARPS * WARP_BYTES,
  /* The blocks of a cluster that work on one part of K. */
  SHARERS = CLUSTER_M * CLUSTER_N,
  CLUSTER = SHARERS * CLUSTER_K
};

typedef struct ring {
  uint32_t shared;
  int stage, parity;
} ring;

static inline bool along_k(int role) {
  return role == A ? (bool)A_VECTOR_DIM_IS_K : (bool)B_VECTOR_DIM_IS_K;
}

static inline int tile_side(int axis) {
  return axis == AXIS_M ? (int)TILE_M : (int)TILE_N;
}

static inline int panel_lines(int role) {
  return along_k(role) ? tile_side(role) : (int)TILE_K;
}

static inline uint32_t tile_address(const ring *at, int role) {
  return at->shared + (role == A ? at->stage * A_BYTES : STAGES * A_BYTES + at->stage * B_BYTES);
}

static inline uint32_t full_barrier(const ring *at, int stage) {
  return at->shared + BARRIERS_AT + 8 * stage;
}

static inline uint32_t empty_barrier(const ring *at, int stage) {
  return full_barrier(at, STAGES + stage);
}

static inline void advance(ring *at) {
  const bool wraps = at->stage == STAGES - 1;
  at->stage = wraps ? 0 : at->stage + 1;
  at->parity ^= wraps;
}

/* Ranks go along M first, then N, then K. */
static inline int cluster_rank(void) {
  return (int)kiln_mod(kiln_block(), CLUSTER);
}

/* A stage is empty once every warp that its loads reach has read it. */
static inline void create_ring(const ring *at) {
  if (kiln_thread() < STAGES) {
    barrier_create(full_barrier(at, kiln_thread()), 1);
    barrier_create(empty_barrier(at, kiln_thread()), CONSUMER_WARPS * SHARERS);
    publish_barriers();
  }
  kiln_sync();
  if (SHARERS > 1)
    sync_cluster(false);
}

static inline void release(const ring *at, int stage) {
  const int lane = kiln_thread() % 32;
  if (SHARERS > 1 && lane < SHARERS)
    barrier_arrive_in(empty_barrier(at, stage), cluster_rank() / SHARERS * SHARERS + lane);
  else if (SHARERS == 1 && lane == 0)
    barrier_arrive(empty_barrier(at, stage));
}

/* This block's part of its cluster's job. */
typedef struct task {
  gemm_job job;
  int start[2]; /* the tile's first row and column */
  gemm_steps steps;
} task;

/* All that the kernel knows of its op, whose kernel.c defines them. */
static inline gemm_steps steps_in(const gemm_args *args, const gemm_job *job, kiln_index part);
static inline box box_of(const gemm_args *args, const task *of, int role, int outer, int k);
static inline void emit(const gemm_args *args, const gemm_job *job, int row, int column,
                        const sum_t sums[RUN]);

/* box_of for a factor that is a plain matrix. */
static inline box plain_box(const gemm_args *args, const task *of, int role, int outer, int k) {
  const int64_t *strides = args->data.tensor[role].batch_strides;
  return (box){.map = maps_of_run() + role,
               .at = {along_k(role) ? k : outer, along_k(role) ? outer : k,
                      strides[0] ? of->job.batch.at[0] : 0, strides[1] ? of->job.batch.at[1] : 0}};
}

static inline task task_at(const gemm_args *args, kiln_index index) {
  const gemm_job job = job_at(args, index);
  const int rank = cluster_rank();
  return (task){job,
                {(job.tile[AXIS_M] * CLUSTER_M + rank % CLUSTER_M) * TILE_M,
                 (job.tile[AXIS_N] * CLUSTER_N + rank / CLUSTER_M % CLUSTER_N) * TILE_N},
                steps_in(args, &job, (SPLIT ? job.split : 0) * CLUSTER_K + rank / SHARERS)};
}

static inline kiln_index first_task(void) {
  return kiln_div(kiln_block(), CLUSTER);
}

#define EACH_TASK(index, args)                                                                     \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index index = first_task(); (index) < (kiln_index)(args)->walk.jobs;                   \
       (index) += kiln_div(kiln_blocks(), CLUSTER))

#endif
