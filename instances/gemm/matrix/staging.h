/* How a step of a and b gets into shared memory, and where each element is there. */
#ifndef KILN_GEMM_MATRIX_STAGING_H
#define KILN_GEMM_MATRIX_STAGING_H

#include "common/matrix.h"
#include "gemm/gpu/loader.h"

#if defined(KILN_MATRIX_AMPERE) || defined(KILN_MATRIX_HOPPER)
#define HAS_ASYNC_COPIES 1
#else
#define HAS_ASYNC_COPIES 0
#endif

enum { STAGE_BYTES = (TILE_M + TILE_N) * TILE_K * SIZE };

/* A stage's lines run as the factor's do, if the fragments' loads can transpose it. Otherwise each
 * thread transposes its slices on their way in, so that the lines run along K. */
#define TURNS(axis) ((int)(axis) == OUTER && !(HAS_ASYNC_COPIES && SIZE > 1))

static inline loader copy_plan(int role, int outer, int axis, int vector, bool turns) {
  /* A turned slice is up to 8 bytes deep, and less where that would leave threads idle. */
  const int share = (int)kiln_max(outer * TILE_K / (KILN_THREADS * vector), 1);
  loader plan = {
      .role = role, .tile = {outer, TILE_K}, .first = axis, .axis = axis, .vector = vector};
  plan.slice[axis] = vector;
  plan.slice[!axis] = turns ? (int)kiln_min(share, 8 / SIZE) : 1;
  plan.threads[axis] = (int)kiln_min(plan.tile[axis] / vector, KILN_THREADS);
  plan.threads[!axis] =
      (int)kiln_min(plan.tile[!axis] / plan.slice[!axis], KILN_THREADS / plan.threads[axis]);
  return plan;
}

static inline loader copy_of(int role) {
  return role == A ? copy_plan(A, TILE_M, A_AXIS, A_VECTOR, TURNS(A_AXIS))
                   : copy_plan(B, TILE_N, B_AXIS, B_VECTOR, TURNS(B_AXIS));
}

static inline bool turns(int role) {
  return role == A ? TURNS(A_AXIS) : TURNS(B_AXIS);
}

static inline bool lines_run_along_k(int role) {
  return turns(role) || (role == A ? (int)A_AXIS : (int)B_AXIS) == DEPTH;
}

static inline bool is_async(int role) {
  return HAS_ASYNC_COPIES && !turns(role) &&
         (role == A ? (int)A_VECTOR : (int)B_VECTOR) * SIZE >= 8;
}

/* The 16-byte pieces of a line are permuted, so that those of 8 neighbouring lines are in different
 * banks. Turned slices are written 8 lines apart, so there those differ too. */
static inline int shared_offset(int role, int outer, int k) {
  const bool along_k = lines_run_along_k(role);
  const unsigned line_bytes = (along_k     ? (int)TILE_K
                               : role == A ? (int)TILE_M
                                           : (int)TILE_N) *
                              SIZE;
  const unsigned line = (unsigned)(along_k ? outer : k),
                 byte = (unsigned)(along_k ? k : outer) * SIZE;
  const unsigned lines_a_bank_row = line_bytes < 128 ? 128 / line_bytes : 1;
  const unsigned twist =
      (line / lines_a_bank_row ^ (turns(role) ? line / 8 : 0)) % (8 / lines_a_bank_row);
  return (role == A ? 0 : TILE_M * TILE_K * SIZE) + (int)(line * line_bytes + (byte ^ twist * 16));
}

/* What the copies that go through registers hold. */
typedef struct held {
  kiln_vector a[(TILE_M * TILE_K / A_VECTOR + KILN_THREADS - 1) / KILN_THREADS];
  kiln_vector b[(TILE_N * TILE_K / B_VECTOR + KILN_THREADS - 1) / KILN_THREADS];
} held;

KILN_GLUE void begin_copy(int role, const source *from, kiln_index step, char *stage,
                          kiln_vector *in_flight) {
  const loader plan = copy_of(role);
  if (!is_async(role)) {
    load_tile(plan, from, step, in_flight);
    return;
  }
#if HAS_ASYNC_COPIES
  KILN_FOR (slice, slices_of(plan)) {
    const spot at = spot_of(plan, slice, 0);
    const kiln_place place = place_of(plan, from, step, at);
    if (takes_part(plan))
      kiln_copy_async(stage + shared_offset(role, at.at[OUTER], at.at[DEPTH]),
                      from->data[role] + place.offset, plan.vector * SIZE, place.valid);
  }
#else
  (void)stage;
#endif
}

KILN_GLUE void end_copy(int role, const kiln_vector *in_flight, char *stage) {
  const loader plan = copy_of(role);
  const int axis = lines_run_along_k(role) ? DEPTH : OUTER;
  if (!is_async(role))
    store_tile(plan, in_flight, axis, plan.slice[axis], stage, shared_offset);
}

/* Work between the two halves hides the loads' latency. */
KILN_GLUE void begin_step(const source *from, kiln_index step, char *stage, held *in_flight) {
  begin_copy(A, from, step, stage, in_flight->a);
  begin_copy(B, from, step, stage, in_flight->b);
}

KILN_GLUE void end_step(const held *in_flight, char *stage) {
  end_copy(A, in_flight->a, stage);
  end_copy(B, in_flight->b, stage);
}

/* Every turn of the pipeline commits, even with nothing to copy, so that the count stays right. */
static inline void commit_step(void) {
#if HAS_ASYNC_COPIES
  kiln_commit_copies();
#endif
}

static inline void await_oldest_step(void) {
#if HAS_ASYNC_COPIES
  KILN_AWAIT_COPIES(STAGES - 2);
#endif
  kiln_sync();
}

#endif
