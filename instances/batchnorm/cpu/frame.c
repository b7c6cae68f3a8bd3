/* BatchNorm on the CPU, for all three ops: who takes which job, and what happens between passes. */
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
  made.steps = kiln_team_part(&(kiln_team){.thread = (int)made.group, .threads = (int)args->groups},
                              args->k / loops->piece);
  EACH_PRESENT (t, args)
    made.base[t] = channel_offset(args, t, made.first_channel);
  return made;
}

/* What a thread knows of its tile's channels. */
typedef struct tile_results {
  welford state[MOST_CHANNELS];
  gradient_sums sums[MOST_CHANNELS];
  double mean[MOST_CHANNELS], inv_std[MOST_CHANNELS];
} tile_results;

/* Sets the mean and inv_std, from the tile's states or from the given tensors. */
__attribute__((noinline)) static void settle_statistics(const job *on, tile_results *tile) {
  const batchnorm_args *args = on->args;
  EACH_CHANNEL (m, on) {
    const int64_t channel = on->first_channel + m;
    if (args->measures) {
      tile->mean[m] = tile->state[m].mean;
      tile->inv_std[m] = inv_std_of(args, tile->state[m].m2 * args->per_count);
      if (!on->loops->backward && on->group == 0)
        publish_statistics(args, channel, tile->state[m], tile->inv_std[m]);
    } else {
      tile->mean[m] = read_channel(args, KILN_BN_MEAN, channel);
      tile->inv_std[m] = args->data[KILN_BN_VAR]
                             ? inv_std_of(args, read_channel(args, KILN_BN_VAR, channel))
                             : read_channel(args, KILN_BN_INV_STD, channel);
    }
  }
}

/* Backward, the first group also writes dscale and dbias. */
static formula settle_formula(const job *on, const tile_results *tile, int64_t m) {
  const batchnorm_args *args = on->args;
  const int64_t channel = on->first_channel + m;
  const double mean = tile->mean[m], inv_std = tile->inv_std[m],
               scale = read_channel(args, KILN_BN_SCALE, channel);
  if (!on->loops->backward)
    return forward_formula(mean, inv_std, scale, read_channel(args, KILN_BN_BIAS, channel));
  const double dscale = args->sums ? dscale_of(args, tile->sums[m], inv_std)
                                   : read_channel(args, KILN_BN_DSCALE, channel);
  const double dbias = args->sums ? tile->sums[m].dy : read_channel(args, KILN_BN_DBIAS, channel);
  const double per_count =
      args->sums ? args->per_count : per_value(read_channel(args, KILN_BN_COUNT, channel));
  if (args->sums && on->group == 0) {
    write_channel(args, KILN_BN_DSCALE, channel, dscale);
    write_channel(args, KILN_BN_DBIAS, channel, dbias);
  }
  return backward_formula(args, mean, inv_std, scale, dscale * per_count, dbias * per_count);
}

__attribute__((noinline)) static void finish(const job *on, const tile_results *tile) {
  formula formulas[MOST_CHANNELS];
  EACH_CHANNEL (m, on)
    formulas[m] = settle_formula(on, tile, m);
  if (on->args->writes)
    write_results(on, formulas);
}

/* With one group, a tile goes through every pass at once. */
static void run_whole(const job *on, tile_results *tile) {
  if (on->args->measures)
    measure(on, tile->state);
  settle_statistics(on, tile);
  if (on->args->sums)
    sum_gradients(on, tile->mean, tile->sums);
  finish(on, tile);
}

/* With several, they meet in the workspace, where each group has a row of M partial results. */
static void run_pass(const job *on, pass which, tile_results *tile) {
  const batchnorm_args *args = on->args;
  welford *states = (welford *)args->workspace;
  gradient_sums *sums = args->sums ? (gradient_sums *)(args->workspace + args->state_bytes) : NULL;
  const int64_t mine = on->group * args->m + on->first_channel;
  if (which == MEASURE) {
    measure(on, states + mine);
    return;
  }
  EACH_CHANNEL (m, on) {
    tile->state[m] = (welford){0}, tile->sums[m] = (gradient_sums){0};
    for (int64_t at = on->first_channel + m; at < args->groups * args->m; at += args->m) {
      if (args->measures)
        tile->state[m] = welford_merge(tile->state[m], states[at]);
      if (sums && which == FINISH)
        tile->sums[m] = sums_merge(tile->sums[m], sums[at]);
    }
  }
  settle_statistics(on, tile);
  if (which == FINISH)
    finish(on, tile);
  else if (sums)
    sum_gradients(on, tile->mean, sums + mine);
}

void KILN_FRAME(batchnorm_run)(const batchnorm_args *args, const inner_loops *loops,
                               const kiln_team *team) {
  if (args->states > 0) {
    const kiln_span mine = kiln_team_part(team, args->m);
    for (int64_t channel = mine.begin; channel < mine.end; channel++)
      merge_given_states(args, channel);
    return;
  }
  tile_results tile;
  const kiln_span mine = kiln_team_part(team, args->tiles.size * args->groups);
  for (pass which = MEASURE; which < PASSES; which++) {
    if (which != FINISH && (args->groups == 1 || !(which == MEASURE ? args->measures : args->sums)))
      continue;
    for (int64_t id = mine.begin; id < mine.end; id++) {
      const job on = job_of(args, loops, id);
      if (args->groups == 1)
        run_whole(&on, &tile);
      else
        run_pass(&on, which, &tile);
    }
    if (which != FINISH)
      team->barrier();
  }
}
