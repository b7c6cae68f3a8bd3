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

/* Whether this is the thread that ends up with a real channel's result. */
static inline bool leads_channel(const batchnorm_args *args, const job *on) {
  return my_member() == 0 && team_channel(on) < (kiln_index)args->m;
}

/* Trades a value of each of SLICE_M channels for SLICE_M values of the team's channel. */
static inline per_channel regroup(per_channel values) {
  if (SLICE_M == 1 && (VECTOR_DIM_IS_K || THREADS_M == 1))
    return values;
  KILN_SHARED(acc_t, staged, THREADS_K * PITCH);
  const kiln_layout table = kiln_layout_of(KILN_TUPLE(TILE_M, THREADS_K), KILN_TUPLE(1, PITCH));
  kiln_sync();
  KILN_FOR (m, SLICE_M)
    staged[kiln_dot(table, KILN_TUPLE(place_in_tile(0, m), my_thread().at[1]))] = values.at[m];
  kiln_sync();
  KILN_FOR (i, SLICE_M)
    values.at[i] = staged[kiln_dot(table, KILN_TUPLE(my_team(), my_member() + i * TEAM))];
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

static inline welford block_state(thread_states mine) {
  const per_channel mean = regroup(mine.mean), m2 = regroup(mine.m2), count = regroup(mine.count);
  tally all = {0};
  acc_t values = 0;
  KILN_FOR (i, SLICE_M)
    absorb(&all, &values, (welford){mean.at[i], m2.at[i], count.at[i]});
  return merge_team(STATE, (partial){.state = tally_state(all, values)}).state;
}

static inline gradient_sums block_sums(thread_sums mine) {
  const per_channel dy = regroup(mine.dy), dy_x = regroup(mine.dy_x);
  gradient_sums all = {0};
  KILN_FOR (i, SLICE_M)
    all = sums_merge(all, (gradient_sums){dy.at[i], dy_x.at[i]});
  return merge_team(SUMS, (partial){.sums = all}).sums;
}

/* Hands two values from each team's first member to all the threads that work on its channel. */
static inline void spread(acc_t first, acc_t second, per_channel *firsts, per_channel *seconds) {
  KILN_SHARED(acc_t, results, 2 * TILE_M);
  kiln_sync();
  if (my_member() == 0)
    results[my_team()] = first, results[TILE_M + my_team()] = second;
  kiln_sync();
  KILN_FOR (m, SLICE_M)
    firsts->at[m] = results[place_in_tile(0, m)],
    seconds->at[m] = results[TILE_M + place_in_tile(0, m)];
}

#endif
