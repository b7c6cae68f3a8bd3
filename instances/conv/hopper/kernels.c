/* GEMM's Hopper kernel, with the windows as one factor. A job's batch is its phase and its group.
 */
#include "conv/hopper/args.h"

enum { OVER_POSITIONS = DIRECTION == KILN_CONV_WEIGHT, PHASED = DIRECTION == KILN_CONV_DATA };
enum { MAY_HAVE_NO_STEPS = PHASED && !STORE_IS_TMA };

#include "gemm/hopper/run.h"

static inline const windows *windows_of(const gemm_args *args) {
  return &((const conv_args *)((const char *)args - offsetof(conv_args, hopper.gemm)))->windows;
}

static inline const phase *phase_of(const gemm_args *args, const gemm_job *job) {
  return &windows_of(args)->phases[MAY_HAVE_NO_STEPS ? job->batch.at[0] : 0];
}

static inline gemm_steps steps_in(const gemm_args *args, const gemm_job *job, kiln_index part) {
  const bool whole = PHASED && !SPLIT && CLUSTER_K == 1;
  return whole ? (gemm_steps){0, phase_of(args, job)->steps} : steps_of(&args->walk, part);
}

typedef struct position {
  kiln_index at[2], image;
} position;

static inline position position_at(const windows *of, kiln_index index) {
  position found = {.at = {index}};
  found.at[1] = take(&found.at[0], of->positions[0]);
  found.image = take(&found.at[1], of->positions[1]);
  return found;
}

typedef struct tap {
  kiln_index channel, at[2];
} tap;

static inline tap tap_at(const windows *of, const phase *in, kiln_index index) {
  tap found = {.channel = kiln_div(index, CHANNEL_BLOCK)};
  found.at[0] = take(&found.channel, of->channel_blocks);
  found.at[1] = take(&found.at[0], in->taps_across);
  found.channel = found.channel * CHANNEL_BLOCK + kiln_mod(index, CHANNEL_BLOCK);
  return found;
}

static inline box box_of(const gemm_args *args, const task *of, int role, int outer, int k) {
  if (OVER_POSITIONS && role == A)
    return plain_box(args, of, role, outer, k);
  const windows *all = windows_of(args);
  const phase *in = phase_of(args, &of->job);
  const tap by = tap_at(all, in, OVER_POSITIONS ? outer : k);
  const int group = of->job.batch.at[1];
  if (role == B && !OVER_POSITIONS)
    return (box){.map = maps_of_run() + B,
                 .at = {PHASED ? outer : by.channel,
                        group * all->group_filters + (PHASED ? by.channel : outer),
                        in->first_tap[0] + by.at[0] * all->tap_step[0],
                        in->first_tap[1] + by.at[1] * all->tap_step[1]}};
  const position from = position_at(all, OVER_POSITIONS ? k : outer);
  box found = {.map = maps_of_run() + role,
               .at = {group * (PHASED ? all->group_filters : all->group_channels) + by.channel, 0,
                      0, from.image},
               .windows = true};
  KILN_FOR (i, 2) {
    found.at[1 + i] = all->first[i] + from.at[i] * all->step[i];
    /* A panel past the last tap is never stored, but its offset must still be one that TMA takes.
     */
    found.offset[i] = (uint8_t)(in->first_offset[i] + by.at[i] * all->tap_reach[i]);
  }
  return found;
}

/* A phase's positions are spread over dx, so each run finds its own place. */
static inline void emit(const gemm_args *args, const gemm_job *job, int row, int column,
                        const sum_t sums[RUN]) {
  if (!PHASED || SPLIT) {
    emit_run(args, job, row, column, sums);
    return;
  }
  const windows *all = windows_of(args);
  const phase *in = phase_of(args, job);
  const position at = position_at(all, row);
  if (row >= (int)args->data.size[AXIS_M] || column >= (int)args->data.size[AXIS_N] ||
      at.at[0] >= in->positions[0] || at.at[1] >= in->positions[1])
    return;
  const gemm_tensor *dx = &args->data.tensor[D];
  const int64_t offset = job->batch.at[1] * dx->batch_strides[1] + in->dx_offset +
                         at.at[0] * all->dx_strides[0] + at.at[1] * all->dx_strides[1] +
                         at.image * all->dx_strides[2] + column;
  compute_t values[RUN];
  KILN_FOR (i, RUN)
    values[i] = sums[i];
  kiln_vector_store((d_t *)dx->data + offset, RUN * sizeof(d_t),
                    encode_vector(D_TYPE, values, RUN));
}

KILN_KERNEL(run, conv_args) {
  run_tasks(&args.hopper);
}

KILN_KERNEL(finish, conv_args) {
  finish_splits(&args.hopper.gemm);
}
