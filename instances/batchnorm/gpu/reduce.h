/* From each thread's partial results to one for each channel of a tile, always in the same order.
 * For this the block regroups into teams of consecutive threads, one team for each channel. */
#ifndef KILN_BATCHNORM_GPU_REDUCE_H
#define KILN_BATCHNORM_GPU_REDUCE_H

#include "batchnorm/gpu/sweep.h"

enum {
  TEAM = BLOCK / TILE_M,
  TEAM_LANES = TEAM < KILN_WAVE ? TEAM : KILN_WAVE,
  TEAM_WAVES = TEAM / TEAM_LANES,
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

static inline acc_t from_lane(acc_t value, int lane) {
  if (sizeof value == sizeof(float))
    return kiln_as_f32(kiln_shuffle(kiln_bits_f32((float)value), lane));
  const uint64_t bits = kiln_bits_f64(value), high = kiln_shuffle((uint32_t)(bits >> 32), lane);
  return (acc_t)kiln_as_f64(high << 32 | kiln_shuffle((uint32_t)bits, lane));
}

/* Either kind of partial result, so that one reduction serves both. */
typedef union partial {
  welford state;
  gradient_sums sums;
  acc_t field[3];
} partial;

typedef enum partial_kind { SUMS = 2, STATE = 3 } partial_kind; /* its number of fields */

static inline partial merge_lanes(partial_kind kind, partial mine, int lanes) {
  KILN_FOR (level, __builtin_ctz(lanes)) {
    partial other = {0};
    KILN_FOR (f, (int)kind)
      other.field[f] = from_lane(mine.field[f], kiln_thread() % KILN_WAVE ^ 1 << level);
    if (kind == STATE)
      mine.state = welford_merge(mine.state, other.state);
    else
      mine.sums = sums_merge(mine.sums, other.sums);
  }
  return mine;
}

/* The team's first member gets the result. */
static inline partial merge_team(partial_kind kind, partial mine) {
  mine = merge_lanes(kind, mine, TEAM_LANES);
  if (TEAM_WAVES == 1)
    return mine;
  KILN_SHARED(acc_t, by_wave, STATE * BLOCK / KILN_WAVE);
  kiln_sync();
  KILN_FOR (f, (int)kind)
    if (kiln_thread() % KILN_WAVE == 0)
      by_wave[kiln_thread() / KILN_WAVE * STATE + f] = mine.field[f];
  kiln_sync();
  KILN_FOR (f, (int)kind)
    mine.field[f] = by_wave[(my_team() * TEAM_WAVES + my_member() % TEAM_WAVES) * STATE + f];
  return merge_lanes(kind, mine, TEAM_WAVES);
}

/* Adds a state to a tally and its count. The first that is not empty gives the pivot. */
static inline void absorb(tally *into, acc_t *count, welford state) {
  into->pivot = *count == 0 ? state.mean : into->pivot;
  tally_add_state(into, state);
  *count += state.count;
}

static inline welford block_state(const batchnorm_args *args, thread_states mine) {
  const per_channel mean = regroup(args, mine.mean), m2 = regroup(args, mine.m2),
                    count = regroup(args, mine.count);
  tally all = {0};
  acc_t values = 0;
  KILN_FOR (i, SLICE_M)
    absorb(&all, &values, (welford){mean.at[i], m2.at[i], count.at[i]});
  return merge_team(STATE, (partial){.state = tally_state(all, values)}).state;
}

static inline gradient_sums block_sums(const batchnorm_args *args, thread_sums mine) {
  const per_channel dy = regroup(args, mine.dy), dy_x = regroup(args, mine.dy_x);
  gradient_sums all = {0};
  KILN_FOR (i, SLICE_M)
    all = sums_merge(all, (gradient_sums){dy.at[i], dy_x.at[i]});
  return merge_team(SUMS, (partial){.sums = all}).sums;
}

/* Hands two values from each team's first member to all the threads that work on its channel. */
static inline void spread(const batchnorm_args *args, acc_t first, acc_t second,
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
