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

/* TMA applies the padding and the strides, which leaves the kernel only the two merges. */
static inline kiln_tuple position_at(const windows *of, kiln_index index) {
  kiln_tuple found = kiln_flat(CONV_AXES + 1);
  found.at[0] = index;
  KILN_FOR (i, CONV_AXES)
    found.at[i + 1] = take(&found.at[i], of->axis[i].positions);
  return found;
}

/* The channel, and then the filter's axes. */
static inline kiln_tuple tap_at(const windows *of, const phase *in, kiln_index index) {
  kiln_tuple found = kiln_flat(CONV_AXES + 1);
  found.at[0] = kiln_div(index, CHANNEL_BLOCK);
  KILN_FOR (i, CONV_AXES)
    found.at[i + 1] = take(&found.at[i], i == 0 ? of->channel_blocks : in->taps[i - 1]);
  found.at[0] = found.at[0] * CHANNEL_BLOCK + kiln_mod(index, CHANNEL_BLOCK);
  return found;
}

static inline box box_of(const gemm_args *args, const task *of, int role, int outer, int k) {
  if (OVER_POSITIONS && role == A)
    return plain_box(args, of, role, outer, k);
  const windows *all = windows_of(args);
  const phase *in = phase_of(args, &of->job);
  const kiln_tuple tap = tap_at(all, in, OVER_POSITIONS ? outer : k);
  const int group = of->job.batch.at[1];
  box found = {
      .map = maps_of_run() + role, .windows = role == A || OVER_POSITIONS, .deep = CONV_AXES > 2};
  if (!found.windows) {
    found.at[0] = PHASED ? outer : tap.at[0];
    found.at[1] = group * all->group_filters + (PHASED ? tap.at[0] : outer);
    KILN_FOR (i, CONV_AXES)
      found.at[2 + i] = in->first_tap[i] + tap.at[1 + i] * all->axis[i].tap_step;
    return found;
  }
  const kiln_tuple from = position_at(all, OVER_POSITIONS ? k : outer);
  found.at[0] = group * (PHASED ? all->group_filters : all->group_channels) + tap.at[0];
  found.at[1 + CONV_AXES] = from.at[CONV_AXES];
  KILN_FOR (i, CONV_AXES) {
    found.at[1 + i] = all->axis[i].first + from.at[i] * all->axis[i].step;
    /* A panel past the last tap is never stored, but TMA must still be able to take its offset. */
    found.offset[i] = (uint16_t)((in->first_offset[i] + tap.at[1 + i] * all->axis[i].tap_reach) &
                                 most_offset(CONV_AXES));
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
  const kiln_tuple at = position_at(all, row);
  const gemm_tensor *dx = &args->data.tensor[D];
  bool within = row < (int)args->data.size[AXIS_M] && column < (int)args->data.size[AXIS_N];
  int64_t offset = job->batch.at[1] * dx->batch_strides[1] + in->dx_offset +
                   at.at[CONV_AXES] * all->dx_image_stride + column;
  KILN_FOR (i, CONV_AXES) {
    within &= at.at[i] < in->positions[i];
    offset += at.at[i] * all->axis[i].dx_stride;
  }
  if (!within)
    return;
  compute_t values[RUN];
  KILN_FOR (i, RUN)
    values[i] = sums[i];
  kiln_vector_store((d_t *)dx->data + offset, RUN * sizeof(d_t),
                    encode_vector(D_TYPE, values, RUN));
}

KILN_KERNEL(run, conv_args) {
  run_tasks(&args->hopper);
}

KILN_KERNEL(finish, conv_args) {
  finish_splits(&args->hopper.gemm);
}

#include "conv/reorder/kernels.h"
