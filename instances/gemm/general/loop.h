/* A tile through shared memory, with every type read at run time and indexed in 64 bits. The
 * including kernel has included geometry.h, and then its op's places.h. */
#ifndef KILN_GEMM_GENERAL_LOOP_H
#define KILN_GEMM_GENERAL_LOOP_H

#include "gemm/general/widened.h"
#include "gemm/gpu/walk.h"
#include "kiln/device.h"

enum { PITCH = TILE + 1, LOADS = TILE * STEP / KILN_THREADS };

/* An element as the type that multiplies it. */
typedef union slot {
  float f32;
  double f64;
} slot;

/* Where in a step's tile this thread's load i is. Neighbours go along K if the factor does. */
static inline kiln_tuple load_at(const gemm_tensor *from, int i) {
  const int index = i * KILN_THREADS + kiln_thread();
  const bool k_first = from->strides[DEPTH] == 1;
  return KILN_TUPLE(k_first ? index / STEP : index % TILE, k_first ? index % STEP : index / TILE);
}

/* Zero bits are a zero in every type. */
KILN_GLUE void fetch(const gemm_data *data, const gemm_job *job, const places *in, int role,
                     kiln_index step, uint64_t bits[LOADS]) {
  const gemm_tensor *from = &data->tensor[role];
  KILN_FOR (i, LOADS) {
    const kiln_tuple at = load_at(from, i);
    const kiln_index outer = job->tile[role] * TILE + at.at[OUTER], k = step * STEP + at.at[DEPTH];
    bits[i] = 0;
    if (outer >= data->size[role] || k >= data->k)
      continue;
    const kiln_place place = place_in(in, role, outer, k);
    if (place.valid)
      bits[i] = kiln_load_bits(from->data, kiln_type_size(from->type), place.offset);
  }
}

static inline void stage(const gemm_tensor *from, const uint64_t bits[LOADS], bool narrow,
                         slot *to) {
  KILN_FOR (i, LOADS) {
    const kiln_tuple at = load_at(from, i);
    slot *mine = &to[at.at[DEPTH] * PITCH + at.at[OUTER]];
    if (narrow)
      mine->f32 = kiln_decode_f32(from->type, bits[i]);
    else
      mine->f64 = kiln_decode_f64(from->type, bits[i]);
  }
}

#define MULTIPLY_IN(type, suffix)                                                                  \
  do {                                                                                             \
    type part[MINE * MINE] = {0};                                                                  \
    KILN_NO_UNROLL                                                                                 \
    for (int k = 0; k < STEP; k++)                                                                 \
      KILN_FOR (i, MINE * MINE)                                                                    \
        part[i] += a[k * PITCH + i / MINE * SIDE].suffix * b[k * PITCH + i % MINE * SIDE].suffix;  \
    KILN_FOR (i, MINE * MINE)                                                                      \
      sums[i] += part[i];                                                                          \
  } while (0)

static inline void multiply(const slot *a, const slot *b, bool narrow, double *sums) {
  if (narrow)
    MULTIPLY_IN(float, f32);
  else
    MULTIPLY_IN(double, f64);
}

KILN_GLUE void run_jobs(const gemm_args *args, const void *geometry) {
  KILN_SHARED(slot, a, STEP * PITCH);
  KILN_SHARED(slot, b, STEP * PITCH);
  const gemm_data *data = &args->data;
  /* A step's sum of i8 products is exact in an f32. */
  const bool narrow = data->compute != KILN_F64 && data->tensor[A].type != KILN_I32 &&
                      data->tensor[B].type != KILN_I32;
  const int down = kiln_thread() / SIDE, across = kiln_thread() % SIDE;
  EACH_JOB (index, *args) {
    const gemm_job job = job_at(args, index);
    const places in = places_of(data, geometry, &job.batch);
    double sums[MINE * MINE] = {0};
    uint64_t bits[2][LOADS] = {{0}};
    /* Each turn fetches a step, and multiplies the one before while that arrives. */
    KILN_NO_UNROLL
    for (kiln_index step = 0; step <= args->walk.steps; step++) {
      stage(&data->tensor[A], bits[A], narrow, a);
      stage(&data->tensor[B], bits[B], narrow, b);
      kiln_sync();
      fetch(data, &job, &in, A, step, bits[A]);
      fetch(data, &job, &in, B, step, bits[B]);
      if (step > 0)
        multiply(a + down, b + across, narrow, sums);
      kiln_sync();
    }
    /* The sums take turns at the front, so that the epilogue is compiled once. */
    KILN_NO_UNROLL
    for (int i = 0; i < MINE * MINE; i++) {
      const kiln_index row = job.tile[AXIS_M] * TILE + i / MINE * SIDE + down;
      const kiln_index column = job.tile[AXIS_N] * TILE + i % MINE * SIDE + across;
      if (row < data->size[AXIS_M] && column < data->size[AXIS_N])
        finish_widened(data, &in, row, column, sums[0]);
      KILN_FOR (next, MINE * MINE - 1)
        sums[next] = sums[next + 1];
    }
  }
}

#endif
