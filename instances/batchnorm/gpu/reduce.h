/* From each thread's partial results to one for each channel of a tile, always in the same order.
 * For this the block regroups into teams of consecutive threads, one team for each channel. */
#ifndef KILN_BATCHNORM_GPU_REDUCE_H
#define KILN_BATCHNORM_GPU_REDUCE_H

#include "batchnorm/gpu/sweep.h"
#include "kiln/kernel/reduce.h"

enum {
  TEAM = BLOCK / TILE_M,
  PITCH = TILE_M + (TILE_M >= 32 ? 4 : 0) /* spreads a team's reads over the banks */
};

static inline int my_team(void) {
  return kiln_thread() / TEAM;
}

static inline int my_member(void) {
  return kiln_thread() % TEAM;
}

/* It may be past the end of M. */
static inline kiln_index team_channel(const job *on) {
  return on->tile * TILE_M + my_team();
}

/* The last channel stands in for those past the end. */
static inline kiln_index nearest_channel(const batchnorm_args *args, const job *on) {
  return kiln_min(team_channel(on), (kiln_index)args->m - 1);
}

/* Whether this is the thread that ends up with a real channel's result. */
static inline bool leads_channel(const batchnorm_args *args, const job *on) {
  return my_member() == 0 && team_channel(on) < (kiln_index)args->m;
}

/* Trades a value of each of SLICE_M channels for SLICE_M values of the team's channel. Folded, a
 * channel may have fewer, and the rest are zero. */
static inline per_channel regroup(const batchnorm_args *args, per_channel values) {
  if (SLICE_M == 1 && !FOLDED && (VECTOR_DIM_IS_K || THREADS_M == 1))
    return values;
  KILN_SHARED(acc_t, staged, FOLDED ? BLOCK * SLICE_M : THREADS_K * PITCH);
  const kiln_index plane = FOLDED ? (kiln_index)args->plane.size : 1,
                   pitch = FOLDED ? TILE_M * plane : PITCH;
  kiln_sync();
  KILN_FOR (m, SLICE_M)
    staged[FOLDED ? kiln_thread() * SLICE_M + m
                  : my_thread(args).at[1] * PITCH + place_in_tile(args, 0, m)] = values.at[m];
  kiln_sync();
  KILN_FOR (i, SLICE_M) {
    const kiln_index nth = my_member() + i * TEAM,
                     row = FOLDED ? kiln_divide(nth, args->plane) : nth;
    values.at[i] = !FOLDED || row < (kiln_index)args->rows
                       ? staged[row * pitch + my_team() * plane + (nth - row * plane)]
                       : 0;
  }
  return values;
}

/* The team's first member gets the result. */
static inline welford reduce_states(welford mine) {
  return KILN_BLOCK_REDUCE(kiln_welford_merge, mine, TEAM);
}

static inline gradient_sums reduce_sums(gradient_sums mine) {
  return KILN_BLOCK_REDUCE(sums_merge, mine, TEAM);
}

/* Adds a state to moments and their count. The first that is not empty gives the pivot. */
static inline void add_state(moments *into, acc_t *count, welford state) {
  into->pivot = *count == 0 ? state.mean : into->pivot;
  kiln_moments_add_state(into, state);
  *count += state.count;
}

static inline welford block_state(const batchnorm_args *args, thread_states mine) {
  const per_channel mean = regroup(args, mine.mean), m2 = regroup(args, mine.m2),
                    count = regroup(args, mine.count);
  moments all = {0};
  acc_t values = 0;
  KILN_FOR (i, SLICE_M)
    add_state(&all, &values, (welford){mean.at[i], m2.at[i], count.at[i]});
  return reduce_states(kiln_moments_state(all, values));
}

static inline gradient_sums block_sums(const batchnorm_args *args, thread_sums mine) {
  const per_channel dy = regroup(args, mine.dy), dy_x = regroup(args, mine.dy_x);
  gradient_sums all = {0};
  KILN_FOR (i, SLICE_M)
    all = sums_merge(all, (gradient_sums){dy.at[i], dy_x.at[i]});
  return reduce_sums(all);
}

/* Hands two values from each team's first member to all the threads that work on its channel. */
static inline void broadcast_results(const batchnorm_args *args, acc_t first, acc_t second,
                                     per_channel *firsts, per_channel *seconds) {
  KILN_SHARED(acc_t, results, 2 * TILE_M);
  kiln_sync();
  if (my_member() == 0)
    results[my_team()] = first, results[TILE_M + my_team()] = second;
  kiln_sync();
  KILN_FOR (m, SLICE_M)
    firsts->at[m] = results[channel_in_tile(args, m)],
    seconds->at[m] = results[TILE_M + channel_in_tile(args, m)];
}

#endif
