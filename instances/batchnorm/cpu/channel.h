/* The frame's per-channel tensors. It reads their types at run time, and works in f64. */
#ifndef KILN_BATCHNORM_CPU_CHANNEL_H
#define KILN_BATCHNORM_CPU_CHANNEL_H

#include "batchnorm/args.h"
#include "kiln/kernel/convert.h"
#include "kiln/kernel/welford.h"
#include "kiln/layout.h"

static inline int64_t channel_offset(const batchnorm_args *args, int role, int64_t channel) {
  return args->m_rank == 1
             ? channel * args->m_strides[role][0]
             : kiln_offset_from(args->m_rank, args->m_extents, args->m_strides[role], channel);
}

static inline double read_at(const batchnorm_args *args, int role, int64_t offset) {
  /* Nearly all are f32, which is worth sparing the switch over types. */
  return args->type[role] == KILN_F32 ? kiln_load_f64(KILN_F32, args->data[role], offset)
                                      : kiln_load_f64(args->type[role], args->data[role], offset);
}

static inline void write_at(const batchnorm_args *args, int role, int64_t offset, double value) {
  if (args->type[role] == KILN_F32)
    kiln_store_f64(KILN_F32, args->data[role], offset, value);
  else
    kiln_store_f64(args->type[role], args->data[role], offset, value);
}

/* A tensor that the problem lacks reads as zero, and is not written. */
static inline double read_channel(const batchnorm_args *args, int role, int64_t channel) {
  return args->data[role] ? read_at(args, role, channel_offset(args, role, channel)) : 0;
}

static inline void write_channel(const batchnorm_args *args, int role, int64_t channel,
                                 double value) {
  if (args->data[role])
    write_at(args, role, channel_offset(args, role, channel), value);
}

static inline double inv_std_of(const batchnorm_args *args, double variance) {
  return 1 / __builtin_sqrt(variance + args->eps);
}

/* An M2 that has overflowed would give an inv_std of 0, and so a plausible y = bias. */
static inline double nan_if_overflowed(double m2) {
  return __builtin_isinf(m2) ? __builtin_nan("") : m2;
}

static inline void update_running(const batchnorm_args *args, int role, int64_t channel,
                                  double batch, bool empty) {
  const double old = read_channel(args, role, channel);
  write_channel(args, role + KILN_BN_NEW_RUNNING_MEAN - KILN_BN_RUNNING_MEAN, channel,
                empty ? old : (1 - args->momentum) * old + args->momentum * batch);
}

/* Writes whichever of a forward pass's per-channel outputs the problem has. */
static inline void write_statistics(const batchnorm_args *args, int64_t channel,
                                    kiln_welford_f64 state, double inv_std) {
  write_channel(args, KILN_BN_MEAN, channel, state.mean);
  write_channel(args, KILN_BN_INV_STD, channel, inv_std);
  if (args->data[KILN_BN_RUNNING_MEAN]) {
    const double values = args->biased_running_var ? state.count : state.count - 1;
    update_running(args, KILN_BN_RUNNING_MEAN, channel, state.mean, state.count == 0);
    update_running(args, KILN_BN_RUNNING_VAR, channel, state.m2 * kiln_per_count(values),
                   state.count == 0);
  }
  if (args->data[KILN_BN_STATE] && args->states == 0) {
    const double fields[] = {state.mean, state.m2, state.count};
    const int64_t first = channel_offset(args, KILN_BN_STATE, channel);
    KILN_NO_UNROLL
    for (int i = 0; i < 3; i++)
      write_at(args, KILN_BN_STATE, first + i * args->state_field_stride, fields[i]);
  }
}

/* The whole of step=merge, for one channel. */
static inline void merge_given_states(const batchnorm_args *args, int64_t channel) {
  const int64_t step = args->state_field_stride;
  kiln_welford_f64 all = {0};
  KILN_NO_UNROLL
  for (int64_t i = 0; i < args->states; i++) {
    const int64_t at = channel_offset(args, KILN_BN_STATE, channel) + i * args->state_stride;
    const kiln_welford_f64 one = {read_at(args, KILN_BN_STATE, at),
                                  read_at(args, KILN_BN_STATE, at + step),
                                  read_at(args, KILN_BN_STATE, at + 2 * step)};
    all = one.count == 0 ? all : kiln_welford_merge(all, one);
  }
  all.m2 = nan_if_overflowed(all.m2);
  write_statistics(args, channel, all, inv_std_of(args, all.m2 * kiln_per_count(all.count)));
  write_channel(args, KILN_BN_COUNT, channel, all.count);
}

#endif
