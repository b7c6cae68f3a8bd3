/* The three passes over a job's steps. Each starts on the slice that the thread already holds, and
 * ends holding the one at the other end. Passes alternate in direction, so each finds the end of
 * the one before in registers or in the cache. */
#ifndef KILN_BATCHNORM_GPU_SWEEP_H
#define KILN_BATCHNORM_GPU_SWEEP_H

#include "batchnorm/gpu/slice.h"

typedef enum direction { UP, DOWN } direction;

static inline kiln_index start_of(const job *on, direction way) {
  return way == UP ? on->group : on->last_step;
}

/* Loads the next step's slice, if there is one. */
static inline bool advance(const batchnorm_args *args, const job *on, direction way,
                           kiln_index *step, reading what, slice *held) {
  if (*step == (way == UP ? on->last_step : on->group))
    return false;
  *step += (kiln_index)(way == UP ? args->groups : -args->groups);
  load_slice(args, on, *step, what, held);
  return true;
}

/* A value of the thread's own, or near it. A pivot that all threads shared could be an outlier. */
static inline acc_t first_pivot(const batchnorm_args *args, const job *on, const slice *held, int a,
                                int i) {
  if (!RAGGED)
    return value_in(args, held, KILN_BN_X, a, 0, i);
  const kiln_layout axes = reduced_axes(args, KILN_BN_X);
  kiln_tuple coord = kiln_coord(axes, kiln_min(k_of(args, on->group, 0), (kiln_index)args->k - 1));
  coord.at[0] = kiln_min(coord.at[0], (kiln_index)args->plane.size - 1);
  return read_at(args, KILN_BN_X, on->base[a][KILN_BN_X] + kiln_dot(axes, coord));
}

typedef struct thread_states {
  per_channel mean, m2, count;
} thread_states;

/* Goes UP. */
static inline thread_states measure(const batchnorm_args *args, const job *on, reading what,
                                    slice *held) {
  /* A long slice also centres early, in case its first value is an outlier. */
  enum { EARLY = SLICE_K > 8 ? 3 / CHUNK_K : -1 };
  moments running[SLICE_M];
  kiln_index counts[ALONG_M] = {0}, step = on->group;
  KILN_FOR (m, SLICE_M)
    running[m] = (moments){.pivot = first_pivot(args, on, held, chunk_of(m), m % CHUNK_M)};
  KILN_NO_UNROLL
  do {
    KILN_FOR (b, ALONG_K) {
      KILN_FOR (a, ALONG_M) {
        const unsigned valid = locate_chunk(args, on, step, a, b).valid;
        if (!RAGGED && !valid)
          continue;
        counts[a] += RAGGED ? __builtin_popcount(valid) : CHUNK_K;
        KILN_FOR (i, CHUNK) {
          moments *to = &running[channel_in_slice(a, i)];
          kiln_moments_add(to, !RAGGED || valid >> i & 1
                                   ? value_in(args, held, KILN_BN_X, a, b, i) - to->pivot
                                   : 0);
        }
      }
      KILN_FOR (m, SLICE_M)
        if (b == EARLY || b == ALONG_K - 1)
          kiln_moments_centre(&running[m], (acc_t)counts[chunk_of(m)]);
    }
  } while (advance(args, on, UP, &step, what, held));
  thread_states mine;
  KILN_FOR (m, SLICE_M) {
    const welford state = kiln_moments_state(running[m], (acc_t)counts[chunk_of(m)]);
    mine.mean.at[m] = state.mean, mine.m2.at[m] = state.m2, mine.count.at[m] = state.count;
  }
  return mine;
}

typedef struct thread_sums {
  per_channel dy, dy_x;
} thread_sums;

/* Goes DOWN. */
static inline thread_sums sum_gradients(const batchnorm_args *args, const job *on, per_channel mean,
                                        slice *held) {
  thread_sums mine = {0};
  kiln_index step = on->last_step;
  KILN_NO_UNROLL
  do {
    /* Short sums first, which keeps rounding errors from piling up. */
    gradient_sums sums[SLICE_M] = {0};
    KILN_FOR (b, ALONG_K)
      KILN_FOR (a, ALONG_M) {
        const unsigned valid = locate_chunk(args, on, step, a, b).valid;
        KILN_FOR (i, CHUNK) {
          acc_t values[DATA];
          values_in(args, held, a, b, i, values);
          if (RAGGED ? valid >> i & 1 : valid)
            add_gradient(args, &sums[channel_in_slice(a, i)], mean.at[channel_in_slice(a, i)],
                         values);
        }
      }
    KILN_FOR (m, SLICE_M)
      mine.dy.at[m] += sums[m].dy, mine.dy_x.at[m] += sums[m].dy_x;
  } while (advance(args, on, DOWN, &step, EVERY_INPUT, held));
  return mine;
}

static inline void write_results(const batchnorm_args *args, const job *on, direction way,
                                 const formula formulas[SLICE_M], slice *held) {
  kiln_index step = start_of(on, way);
  KILN_NO_UNROLL
  do {
    KILN_FOR (b, ALONG_K)
      KILN_FOR (a, ALONG_M) {
        const chunk_place at = locate_chunk(args, on, step, a, b);
        acc_t results[CHUNK];
        KILN_FOR (i, CHUNK) {
          acc_t values[DATA];
          values_in(args, held, a, b, i, values);
          results[i] = result_of(args, formulas[channel_in_slice(a, i)], values);
        }
        if (at.valid && on->stores[a])
          store_chunk(args, at, results);
      }
  } while (advance(args, on, way, &step, FOR_RESULT, held));
}

#endif
