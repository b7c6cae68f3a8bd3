/* BatchNorm on the CPU, for all three ops: who takes which job, and what happens between passes. */
#include "batchnorm/cpu/channel.h"
#include "batchnorm/cpu/passes.h"

/* Tiles do not cross the fastest kept axis. */
static job job_of(const batchnorm_args *args, const inner_loops *loops, int64_t id) {
  const int64_t run = args->m_extents[0].size, across = kiln_ceil_div(run, args->tile_channels);
  const int64_t tile = id % args->tiles.size, start = tile % across * args->tile_channels;
  job made = {.args = args,
              .loops = loops,
              .group = id / args->tiles.size,
              .first_channel = tile / across * run + start,
              .channels = kiln_min(args->tile_channels, run - start)};
  made.steps = kiln_part_of(args->k / loops->piece, made.group, args->groups);
  EACH_PRESENT (t, args)
    made.base[t] = channel_offset(args, t, made.first_channel);
  return made;
}

static bool is_below_normal(const job *on, double value) {
  return __builtin_fabs(value) < (on->loops->in_f32 ? 0x1p-126 : 0x1p-1022);
}

/* Sets the mean and inv_std, from the tile's measurements or from the given tensors. */
__attribute__((noinline)) static void set_statistics(const job *on, tile_memory *tile) {
  const batchnorm_args *args = on->args;
  EACH_CHANNEL (m, on) {
    const int64_t channel = on->first_channel + m;
    if (args->measures) {
      const kiln_welford_f64 state = {tile->mean.f64[m], nan_if_overflowed(tile->m2.f64[m]),
                                      args->count};
      /* Subnormal squares have lost their precision, which shows unless eps covers them. */
      const double variance = state.m2 * args->per_count;
      const bool lost = variance > 0 && is_below_normal(on, variance + args->eps);
      tile->inv_std.f64[m] = lost ? __builtin_nan("") : inv_std_of(args, variance);
      if (!on->loops->backward && on->group == 0)
        write_statistics(args, channel, state, tile->inv_std.f64[m]);
    } else {
      tile->mean.f64[m] = read_channel(args, KILN_BN_MEAN, channel);
      tile->inv_std.f64[m] = args->data[KILN_BN_VAR]
                                 ? inv_std_of(args, read_channel(args, KILN_BN_VAR, channel))
                                 : read_channel(args, KILN_BN_INV_STD, channel);
    }
  }
}

/* Every result is slope * (x - centre) + gain * dy + bias. */
typedef struct linear_form {
  double centre, slope, gain, bias;
} linear_form;

static linear_form forward_form(const job *on, const tile_memory *tile, int64_t m) {
  const int64_t channel = on->first_channel + m;
  return (linear_form){.centre = tile->mean.f64[m],
                       .slope =
                           read_channel(on->args, KILN_BN_SCALE, channel) * tile->inv_std.f64[m],
                       .bias = read_channel(on->args, KILN_BN_BIAS, channel)};
}

/* The first group also writes dscale and dbias. */
static linear_form backward_form(const job *on, const tile_memory *tile, int64_t m) {
  const batchnorm_args *args = on->args;
  const int64_t channel = on->first_channel + m;
  const double inv_std = tile->inv_std.f64[m],
               gain = read_channel(args, KILN_BN_SCALE, channel) * inv_std;
  double dscale, dbias, per_count = args->per_count;
  if (args->sums) {
    /* With no values and no eps, inv_std is infinite. */
    dscale = per_count == 0 ? 0 : tile->second.f64[m] * inv_std;
    dbias = tile->first.f64[m];
  } else {
    dscale = read_channel(args, KILN_BN_DSCALE, channel);
    dbias = read_channel(args, KILN_BN_DBIAS, channel);
    per_count = kiln_per_count(read_channel(args, KILN_BN_COUNT, channel));
  }
  if (args->sums && on->group == 0) {
    write_channel(args, KILN_BN_DSCALE, channel, dscale);
    write_channel(args, KILN_BN_DBIAS, channel, dbias);
  }
  if (args->frozen)
    return (linear_form){.gain = gain};
  const double term = -gain * (dscale * per_count), slope = term * inv_std;
  /* A slope that underflows would lose its term unseen. That matters only where x is widely spread.
   */
  const bool lost = inv_std < 0x1p-24 && is_below_normal(on, slope) && !is_below_normal(on, term);
  return (linear_form){tile->mean.f64[m], lost ? __builtin_nan("") : slope, gain,
                       -gain * (dbias * per_count)};
}

/* The coefficients replace what they are made from. A channel's f32 lies over the f64 of one that
 * is no later, so this goes in order. */
__attribute__((noinline)) static void finish(const job *on, tile_memory *tile) {
  const bool in_f32 = on->loops->in_f32;
  EACH_CHANNEL (m, on) {
    const linear_form form = (on->loops->backward ? backward_form : forward_form)(on, tile, m);
    put_acc(in_f32, &tile->centre, m, form.centre);
    put_acc(in_f32, &tile->slope, m, form.slope);
    put_acc(in_f32, &tile->gain, m, form.gain);
    put_acc(in_f32, &tile->bias, m, form.bias);
  }
  if (on->args->writes)
    write_results(on, tile);
}

/* With one group, a tile goes through every pass at once. */
static void run_whole(const job *on, tile_memory *tile) {
  if (on->args->measures)
    measure(on, tile);
  set_statistics(on, tile);
  if (on->args->sums)
    sum_gradients(on, tile);
  finish(on, tile);
}

/* With several, they meet in the workspace, where each group has a row of M partial results. */
typedef struct partial_sums {
  double first, second;
} partial_sums;

static inline kiln_welford_f64 *states_of(const job *on, int64_t group) {
  return (kiln_welford_f64 *)on->args->workspace + group * on->args->m + on->first_channel;
}

static inline partial_sums *sums_of(const job *on, int64_t group) {
  const batchnorm_args *args = on->args;
  return (partial_sums *)(args->workspace + args->state_bytes) + group * args->m +
         on->first_channel;
}

static void merge_states(const job *on, tile_memory *tile) {
  EACH_CHANNEL (m, on) {
    kiln_welford_f64 all = {0};
    for (int64_t group = 0; group < on->args->groups; group++)
      all = kiln_welford_merge(all, states_of(on, group)[m]);
    tile->mean.f64[m] = all.mean, tile->m2.f64[m] = all.m2;
  }
}

static void merge_sums(const job *on, tile_memory *tile) {
  clear_sums(on, tile);
  for (int64_t group = 0; group < on->args->groups; group++) {
    const partial_sums *sums = sums_of(on, group);
    EACH_CHANNEL (m, on)
      tile->first.f64[m] += sums[m].first, tile->second.f64[m] += sums[m].second;
  }
}

static void run_pass(const job *on, pass which, tile_memory *tile) {
  if (which == MEASURE) {
    const double count = measure(on, tile);
    kiln_welford_f64 *mine = states_of(on, on->group);
    EACH_CHANNEL (m, on)
      mine[m] = (kiln_welford_f64){tile->mean.f64[m], tile->m2.f64[m], count};
    return;
  }
  if (on->args->measures)
    merge_states(on, tile);
  set_statistics(on, tile);
  if (which == SUM) {
    sum_gradients(on, tile);
    partial_sums *mine = sums_of(on, on->group);
    EACH_CHANNEL (m, on)
      mine[m] = (partial_sums){tile->first.f64[m], tile->second.f64[m]};
    return;
  }
  if (on->args->sums)
    merge_sums(on, tile);
  finish(on, tile);
}

void KILN_FRAME(batchnorm_run)(const batchnorm_args *args, const inner_loops *loops,
                               const kiln_team *team) {
  if (args->states > 0) {
    const kiln_span mine = kiln_team_part(team, args->m);
    for (int64_t channel = mine.begin; channel < mine.end; channel++)
      merge_given_states(args, channel);
    return;
  }
  tile_memory tile;
  const kiln_span mine = kiln_team_part(team, args->tiles.size * args->groups);
  for (pass which = MEASURE; which < PASSES; which++) {
    if (which != WRITE && (args->groups == 1 || !(which == MEASURE ? args->measures : args->sums)))
      continue;
    for (int64_t id = mine.begin; id < mine.end; id++) {
      const job on = job_of(args, loops, id);
      if (args->groups == 1)
        run_whole(&on, &tile);
      else
        run_pass(&on, which, &tile);
    }
    if (which != WRITE)
      team->barrier();
  }
}
