/* Partial results in the workspace, through which the groups of one kernel reach the next. */
#ifndef KILN_BATCHNORM_GPU_PARTIALS_H
#define KILN_BATCHNORM_GPU_PARTIALS_H

#include "batchnorm/gpu/steps.h"

/* How many loads a thread issues before it waits for any. */
enum { AT_ONCE = GENERAL ? 1 : TEAM >= 128 ? 2 : TEAM >= 32 ? 4 : 8 };

static inline int64_t first_partial(const batchnorm_args *args, const job *on) {
  return nearest_channel(args, on) * args->groups;
}

static inline void store_state(const batchnorm_args *args, const job *on, welford state) {
  if (leads_channel(args, on))
    ((welford *)args->workspace)[first_partial(args, on) + on->group] = state;
}

static inline void store_sums(const batchnorm_args *args, const job *on, gradient_sums sums) {
  if (leads_channel(args, on))
    ((gradient_sums *)(args->workspace + args->state_bytes))[first_partial(args, on) + on->group] =
        sums;
}

static inline welford merge_states(const batchnorm_args *args, const job *on) {
  const welford *partials = (const welford *)args->workspace + first_partial(args, on);
  kiln_await_launch();
  moments all = {0};
  acc_t values = 0;
  KILN_NO_UNROLL
  for (int first = my_member(); first < (int)args->groups; first += AT_ONCE * TEAM) {
    welford loaded[AT_ONCE];
    KILN_FOR (i, AT_ONCE)
      loaded[i] = first + i * TEAM < (int)args->groups ? partials[first + i * TEAM] : (welford){0};
    KILN_FOR (i, AT_ONCE)
      add_state(&all, &values, loaded[i]);
    kiln_moments_centre(&all, values);
  }
  return reduce_states(kiln_moments_state(all, values));
}

static inline gradient_sums merge_sums(const batchnorm_args *args, const job *on) {
  const gradient_sums *partials =
      (const gradient_sums *)(args->workspace + args->state_bytes) + first_partial(args, on);
  kiln_await_launch();
  gradient_sums all = {0};
  KILN_NO_UNROLL
  for (int first = my_member(); first < (int)args->groups; first += AT_ONCE * TEAM) {
    gradient_sums loaded[AT_ONCE];
    KILN_FOR (i, AT_ONCE)
      loaded[i] =
          first + i * TEAM < (int)args->groups ? partials[first + i * TEAM] : (gradient_sums){0};
    KILN_FOR (i, AT_ONCE)
      all = sums_merge(all, loaded[i]);
  }
  return reduce_sums(all);
}

static inline statistics statistics_of(const batchnorm_args *args, const job *on) {
  return args->measures ? finish_statistics(args, on, merge_states(args, on))
                        : load_statistics(args, on);
}

/* The first kernel wherever the statistics come from x. */
KILN_KERNEL(measure, batchnorm_args) {
  kiln_admit_launch();
  EACH_JOB (on, args->groups, UP) {
    slice held;
    load_slice(args, on, on->group, X_ALONE, &held);
    store_state(args, on, block_state(args, measure(args, on, X_ALONE, &held)));
  }
}

#endif
