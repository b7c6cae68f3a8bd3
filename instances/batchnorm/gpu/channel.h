/* BatchNorm's arithmetic for one channel. */
#ifndef KILN_BATCHNORM_GPU_CHANNEL_H
#define KILN_BATCHNORM_GPU_CHANNEL_H

#include "batchnorm/access.h"
#include "batchnorm/formula.h"
#include "kiln/kernel/welford.h"
#include "kiln/layout.h"

typedef KILN_WELFORD(acc_t) welford;
typedef KILN_MOMENTS(acc_t) moments;

/* A tuned GPU instance takes only packed per-channel tensors. */
static inline kiln_index channel_offset(const batchnorm_args *args, int role, kiln_index channel) {
  return GENERAL ? kiln_offset_from(args->m_rank, args->m_extents, args->m_strides[role], channel)
                 : channel;
}

/* A tensor that the problem lacks reads as zero, and is not written. */
static inline acc_t read_channel(const batchnorm_args *args, int role, kiln_index channel) {
  return args->data[role] ? read_at(args, role, channel_offset(args, role, channel)) : 0;
}

static inline void write_channel(const batchnorm_args *args, int role, kiln_index channel,
                                 acc_t value) {
  if (args->data[role])
    write_at(args, role, channel_offset(args, role, channel), value);
}

static inline acc_t inv_std_of(const batchnorm_args *args, acc_t variance) {
  return 1 / __builtin_elementwise_sqrt(variance + (acc_t)args->eps);
}

static inline void update_running(const batchnorm_args *args, int role, kiln_index channel,
                                  acc_t batch, bool empty) {
  const double momentum = args->momentum;
  const acc_t old = read_channel(args, role, channel);
  write_channel(args, role + KILN_BN_NEW_RUNNING_MEAN - KILN_BN_RUNNING_MEAN, channel,
                empty ? old : (acc_t)(1 - momentum) * old + (acc_t)momentum * batch);
}

/* Writes whichever of a forward pass's per-channel outputs the problem has. */
static inline void publish_statistics(const batchnorm_args *args, kiln_index channel, welford state,
                                      acc_t inv_std) {
  write_channel(args, KILN_BN_MEAN, channel, state.mean);
  write_channel(args, KILN_BN_INV_STD, channel, inv_std);
  if (args->data[KILN_BN_RUNNING_MEAN]) {
    const acc_t values = args->biased_running_var ? state.count : state.count - 1;
    update_running(args, KILN_BN_RUNNING_MEAN, channel, state.mean, state.count == 0);
    update_running(args, KILN_BN_RUNNING_VAR, channel, state.m2 * kiln_per_count(values),
                   state.count == 0);
  }
  if (args->data[KILN_BN_STATE] && args->states == 0) {
    const kiln_index first = channel_offset(args, KILN_BN_STATE, channel),
                     step = (kiln_index)args->state_field_stride;
    write_at(args, KILN_BN_STATE, first, state.mean);
    write_at(args, KILN_BN_STATE, first + step, state.m2);
    write_at(args, KILN_BN_STATE, first + 2 * step, (acc_t)args->count);
  }
}

/* The whole of step=merge, for one channel. */
static inline void merge_given_states(const batchnorm_args *args, kiln_index channel) {
  const kiln_index step = (kiln_index)args->state_field_stride;
  welford all = {0};
  KILN_NO_UNROLL
  for (kiln_index i = 0; i < args->states; i++) {
    const kiln_index at =
        channel_offset(args, KILN_BN_STATE, channel) + i * (kiln_index)args->state_stride;
    const welford one = {read_at(args, KILN_BN_STATE, at), read_at(args, KILN_BN_STATE, at + step),
                         read_at(args, KILN_BN_STATE, at + 2 * step)};
    all = one.count == 0 ? all : kiln_welford_merge(all, one);
  }
  all = kiln_welford_checked(all);
  publish_statistics(args, channel, all, inv_std_of(args, all.m2 * kiln_per_count(all.count)));
  write_channel(args, KILN_BN_COUNT, channel, all.count);
}

#endif
