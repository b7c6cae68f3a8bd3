/* Outer products in registers. Shared memory holds two steps of a and b, each as K x OUTER. */
#ifndef KILN_GEMM_TILED_LOOP_H
#define KILN_GEMM_TILED_LOOP_H

#include "gemm/args.h"

enum { A_AXIS = A_VECTOR_DIM_IS_K, B_AXIS = B_VECTOR_DIM_IS_K };
enum { RUN = D_VECTOR, RUN_AXIS = D_VECTOR_DIM_IS_N };

#include "gemm/gpu/loader.h"
#include "gemm/gpu/output.h"

enum {
  ROWS = THREAD_TILE_M * REPEATS_M,
  COLUMNS = THREAD_TILE_N * REPEATS_N,
  A_PITCH = TILE_M + PADDING,
  B_PITCH = TILE_N + PADDING,
  BUFFER_BYTES = SHARED_BYTES / 2,
  PASSES = TILE_K / THREAD_TILE_K
};

static const loader copies[] = {
    {.role = A,
     .tile = {TILE_M, TILE_K},
     .threads = {A_THREADS_M, A_THREADS_K},
     .slice = {A_VECTOR_DIM_IS_K ? A_SHARED_VECTOR : A_VECTOR, A_VECTOR_DIM_IS_K ? A_VECTOR : 1},
     .first = A_ORDER_IS_K,
     .axis = A_AXIS,
     .vector = A_VECTOR,
     .exact = EXACT},
    {.role = B,
     .tile = {TILE_N, TILE_K},
     .threads = {B_THREADS_N, B_THREADS_K},
     .slice = {B_VECTOR_DIM_IS_K ? B_SHARED_VECTOR : B_VECTOR, B_VECTOR_DIM_IS_K ? B_VECTOR : 1},
     .first = B_ORDER_IS_K,
     .axis = B_AXIS,
     .vector = B_VECTOR,
     .exact = EXACT}};

/* A step on its way from global to shared memory. */
typedef struct held {
  kiln_vector a[TILE_M * TILE_K / (A_THREADS_M * A_THREADS_K * A_VECTOR)];
  kiln_vector b[TILE_N * TILE_K / (B_THREADS_N * B_THREADS_K * B_VECTOR)];
} held;

/* What a thread multiplies in one pass. */
typedef struct fragments {
  sum_t a[THREAD_TILE_K][ROWS], b[THREAD_TILE_K][COLUMNS];
} fragments;

static inline int shared_offset(int role, int outer, int k) {
  return (role == A ? k * A_PITCH + outer : TILE_K * A_PITCH + k * B_PITCH + outer) * SIZE;
}

/* Where in the tile a thread's element i is, along M or N. */
static inline int position_of(int axis, int i) {
  const kiln_index lane = kiln_mod(kiln_thread(), LANES_M * LANES_N);
  const kiln_index group = kiln_div(kiln_thread(), LANES_M * LANES_N);
  if (axis == AXIS_M)
    return (int)((kiln_div(group, GROUPS_N) * REPEATS_M + kiln_div(i, THREAD_TILE_M)) * LANES_M +
                 kiln_div(lane, LANES_N)) *
               THREAD_TILE_M +
           (int)kiln_mod(i, THREAD_TILE_M);
  return (int)((kiln_mod(group, GROUPS_N) * REPEATS_N + kiln_div(i, THREAD_TILE_N)) * LANES_N +
               kiln_mod(lane, LANES_N)) *
             THREAD_TILE_N +
         (int)kiln_mod(i, THREAD_TILE_N);
}

KILN_GLUE void fetch(const source *from, kiln_index step, held *to) {
  load_tile(copies[A], from, step, to->a);
  load_tile(copies[B], from, step, to->b);
}

KILN_GLUE void stage(const held *from, char *buffer) {
  store_tile(copies[A], from->a, OUTER, A_SHARED_VECTOR, buffer, shared_offset);
  store_tile(copies[B], from->b, OUTER, B_SHARED_VECTOR, buffer, shared_offset);
}

static inline void read_fragments(const char *buffer, int pass, fragments *to) {
  const char *a = buffer + shared_offset(A, position_of(AXIS_M, 0), pass * THREAD_TILE_K);
  const char *b = buffer + shared_offset(B, position_of(AXIS_N, 0), pass * THREAD_TILE_K);
  KILN_FOR (k, THREAD_TILE_K) {
    KILN_FOR (r, REPEATS_M)
      load_widened(&to->a[k][r * THREAD_TILE_M],
                   a + (k * A_PITCH + r * LANES_M * THREAD_TILE_M) * SIZE, THREAD_TILE_M);
    KILN_FOR (r, REPEATS_N)
      load_widened(&to->b[k][r * THREAD_TILE_N],
                   b + (k * B_PITCH + r * LANES_N * THREAD_TILE_N) * SIZE, THREAD_TILE_N);
  }
}

/* Back and forth, so that each product shares a register with the one before. */
static inline void multiply(const fragments *from, sum_t sums[ROWS][COLUMNS]) {
  KILN_FOR (k, THREAD_TILE_K)
    KILN_FOR (i, ROWS)
      KILN_FOR (turn, COLUMNS) {
        const int j = i % 2 ? COLUMNS - 1 - turn : turn;
        sums[i][j] += from->a[k][i] * from->b[k][j];
      }
}

/* Each pass reads the next one's fragments first, so the barrier comes before a step's last. */
KILN_GLUE void sum_steps(const gemm_args *args, const gemm_job *job, char *shared,
                         sum_t sums[ROWS][COLUMNS]) {
  const gemm_steps steps = steps_of(&args->walk, SPLIT ? job->split : 0);
  const source from = source_of(args, job);
  const kiln_index last = steps.first + steps.count - 1;
  held next;
  fragments read[2];
  fetch(&from, steps.first, &next);
  stage(&next, shared);
  kiln_sync();
  read_fragments(shared, 0, &read[0]);
  int buffer = 0;
  KILN_NO_UNROLL
  for (kiln_index step = steps.first; step <= last; step++) {
    /* To fetch the last step again costs less than a branch. */
    fetch(&from, kiln_min(step + 1, last), &next);
    KILN_FOR (pass, PASSES) {
      if (pass == PASSES - 1) {
        buffer = BUFFER_BYTES - buffer;
        stage(&next, shared + buffer);
        kiln_sync();
      }
      read_fragments(shared + buffer, (pass + 1) % PASSES, &read[(pass + 1) % 2]);
      multiply(&read[pass % 2], sums);
    }
    /* Keeps the compiler from moving the last reads into the next step. */
    __asm__ volatile("" ::: "memory");
  }
}

static inline sum_t *sum_at(sum_t sums[ROWS][COLUMNS], int line, int along) {
  return RUN_AXIS == AXIS_N ? &sums[line][along] : &sums[along][line];
}

/* The lines take turns at the front, so that the epilogue is compiled for only one. */
KILN_GLUE void emit_sums(const gemm_args *args, const gemm_job *job, sum_t sums[ROWS][COLUMNS]) {
  enum { LINES = RUN_AXIS == AXIS_N ? ROWS : COLUMNS, LENGTH = ROWS * COLUMNS / LINES };
  KILN_NO_UNROLL
  for (int line = 0; line < LINES; line++) {
    KILN_FOR (r, LENGTH / RUN) {
      sum_t run[RUN];
      KILN_FOR (i, RUN)
        run[i] = *sum_at(sums, 0, r * RUN + i);
      const int down = position_of(AXIS_M, RUN_AXIS == AXIS_N ? line : r * RUN);
      const int across = position_of(AXIS_N, RUN_AXIS == AXIS_N ? r * RUN : line);
      emit_run(args, job, job->tile[AXIS_M] * TILE_M + down, job->tile[AXIS_N] * TILE_N + across,
               run);
    }
    KILN_FOR (next, LINES - 1)
      KILN_FOR (i, LENGTH)
        *sum_at(sums, next, i) = *sum_at(sums, next + 1, i);
  }
}

/* The body of the kernel `run`. */
KILN_GLUE void run_jobs(const gemm_args *args) {
  KILN_DYNAMIC_SHARED(shared);
  begin_run();
  EACH_JOB (index, *args) {
    const gemm_job job = job_at(args, index);
    sum_t sums[ROWS][COLUMNS] = {{0}};
    sum_steps(args, &job, shared, sums);
    emit_sums(args, &job, sums);
    kiln_sync();
  }
}

#endif
