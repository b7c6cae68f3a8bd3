/* What happens between the passes, in the words that the kernels use. */
#ifndef KILN_BATCHNORM_GPU_STEPS_H
#define KILN_BATCHNORM_GPU_STEPS_H

#include "batchnorm/gpu/reduce.h"

/* Runs the next statement for each job of this block. Going DOWN, the last jobs come first. */
#define EACH_JOB(on, groups, way)                                                                  \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index jobs = (kiln_index)(args.tiles.size * (groups)), id = kiln_block(); id < jobs;   \
       id += kiln_blocks())                                                                        \
    for (job on##_ = job_of(&args, (way) == UP ? id : jobs - 1 - id), *on = &on##_; on; (on) = NULL)

/* A last kernel that writes no M x K result has nothing to split. */
static inline int64_t last_groups(const batchnorm_args *args) {
  return args->writes ? args->groups : 1;
}

typedef struct statistics {
  per_channel mean, inv_std;
} statistics;

static inline statistics load_statistics(const batchnorm_args *args, const job *on) {
  return (statistics){load_channels(args, on, KILN_BN_MEAN),
                      load_channels(args, on, KILN_BN_INV_STD)};
}

/* From the state of all of K, which the teams' first members have. */
static inline statistics settle_statistics(const batchnorm_args *args, const job *on,
                                           welford state) {
  const acc_t inv_std = inv_std_of(args, state.m2 * (acc_t)args->per_count);
  statistics stats;
  spread(state.mean, inv_std, &stats.mean, &stats.inv_std);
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
    given.dscale.at[m] *= per_value(count.at[m]), given.dbias.at[m] *= per_value(count.at[m]);
  return given;
}

/* From the sums over all of K, which the teams' first members have. */
static inline gradients settle_gradients(const batchnorm_args *args, const job *on,
                                         const statistics *stats, gradient_sums sums) {
  gradients all;
  spread(sums.dy_x, sums.dy, &all.dscale, &all.dbias);
  KILN_FOR (m, SLICE_M) {
    all.dscale.at[m] *= stats->inv_std.at[m];
    if (on->group == 0 && my_thread().at[1] == 0 && on->stores[m / CHUNK_M]) {
      const kiln_index channel = on->m[m / CHUNK_M] + m % CHUNK_M;
      write_at(args, KILN_BN_DSCALE, channel_offset(args, KILN_BN_DSCALE, channel),
               all.dscale.at[m]);
      write_at(args, KILN_BN_DBIAS, channel_offset(args, KILN_BN_DBIAS, channel), all.dbias.at[m]);
    }
    all.dscale.at[m] *= (acc_t)args->per_count, all.dbias.at[m] *= (acc_t)args->per_count;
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
