/* What happens between the passes, in the words that the kernels use. */
#ifndef KILN_BATCHNORM_GPU_STEPS_H
#define KILN_BATCHNORM_GPU_STEPS_H

#include "batchnorm/gpu/reduce.h"

/* Runs the next statement for each job of this block. Going DOWN, the last wave of jobs comes
 * first. */
#define EACH_JOB(on, groups, way)                                                                  \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index jobs = (kiln_index)(args->tiles.size * (groups)), id = kiln_block(); id < jobs;  \
       id += kiln_blocks())                                                                        \
    for (job on##_ = job_of(args, (way) == UP || !args->in_waves ? id : jobs - 1 - id),            \
             *on = &on##_;                                                                         \
         on; (on) = NULL)

/* A last kernel that writes no M x K result has nothing to split. */
static inline int64_t last_groups(const batchnorm_args *args) {
  return args->writes ? args->groups : 1;
}

typedef struct statistics {
  per_channel mean, inv_std;
  acc_t team_inv_std; /* backward, in the teams' first members */
} statistics;

static inline statistics load_statistics(const batchnorm_args *args, const job *on) {
  return (statistics){
      load_channels(args, on, KILN_BN_MEAN), load_channels(args, on, KILN_BN_INV_STD),
      BACKWARD ? read_at(args, KILN_BN_INV_STD,
                         channel_offset(args, KILN_BN_INV_STD, nearest_channel(args, on)))
               : 0};
}

/* From the state of all of K, which the teams' first members have. */
static inline statistics finish_statistics(const batchnorm_args *args, const job *on,
                                           welford state) {
  state = kiln_welford_checked(state);
  /* Subnormal squares have lost their precision, which shows unless eps covers them. */
  const acc_t variance = state.m2 * (acc_t)args->per_count;
  const bool lost = variance > 0 && is_below_normal(variance + (acc_t)args->eps);
  const acc_t inv_std = lost ? __builtin_nanf("") : inv_std_of(args, variance);
  statistics stats = {.team_inv_std = inv_std};
  broadcast_results(args, state.mean, inv_std, &stats.mean, &stats.inv_std);
  if (!BACKWARD && on->group == 0 && leads_channel(args, on))
    publish_statistics(args, team_channel(on), state, inv_std);
  return stats;
}

/* dscale / n and dbias / n. */
typedef struct gradients {
  per_channel dscale, dbias;
} gradients;

static inline gradients load_gradients(const batchnorm_args *args, const job *on) {
  gradients given = {load_channels(args, on, KILN_BN_DSCALE),
                     load_channels(args, on, KILN_BN_DBIAS)};
  const per_channel count = load_channels(args, on, KILN_BN_COUNT);
  KILN_FOR (m, SLICE_M)
    given.dscale.at[m] *= kiln_per_count(count.at[m]),
        given.dbias.at[m] *= kiln_per_count(count.at[m]);
  return given;
}

/* From the sums over all of K, which the teams' first members have. */
static inline gradients finish_gradients(const batchnorm_args *args, const job *on,
                                         const statistics *stats, gradient_sums sums) {
  const acc_t dscale = dscale_of(args, sums, stats->team_inv_std),
              per_count = (acc_t)args->per_count;
  gradients all;
  broadcast_results(args, dscale * per_count, sums.dy * per_count, &all.dscale, &all.dbias);
  if (on->group == 0 && leads_channel(args, on)) {
    write_channel(args, KILN_BN_DSCALE, team_channel(on), dscale);
    write_channel(args, KILN_BN_DBIAS, team_channel(on), sums.dy);
  }
  return all;
}

/* Loaded early, so that the wait for them is over by the time that they are needed. */
typedef struct weights {
  per_channel scale, bias;
} weights;

static inline weights load_weights(const batchnorm_args *args, const job *on) {
  weights loaded = {0};
  if (args->writes)
    loaded.scale = load_channels(args, on, KILN_BN_SCALE);
  if (args->writes && !BACKWARD)
    loaded.bias = load_channels(args, on, KILN_BN_BIAS);
  return loaded;
}

static inline void write_y(const batchnorm_args *args, const job *on, direction way,
                           const statistics *stats, const weights *with, slice *held) {
  formula formulas[SLICE_M];
  KILN_FOR (m, SLICE_M)
    formulas[m] = forward_formula(stats->mean.at[m], stats->inv_std.at[m], with->scale.at[m],
                                  with->bias.at[m]);
  if (args->writes)
    write_results(args, on, way, formulas, held);
}

/* Goes UP. */
static inline void write_dx(const batchnorm_args *args, const job *on, const statistics *stats,
                            const weights *with, const gradients *grads, slice *held) {
  formula formulas[SLICE_M];
  KILN_FOR (m, SLICE_M)
    formulas[m] = backward_formula(args, stats->mean.at[m], stats->inv_std.at[m], with->scale.at[m],
                                   grads->dscale.at[m], grads->dbias.at[m]);
  if (args->writes)
    write_results(args, on, UP, formulas, held);
}

#endif
