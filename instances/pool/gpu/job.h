/* A thread's job: a vector of channels at one position, or in one patch of the image. */
#ifndef KILN_POOL_GPU_JOB_H
#define KILN_POOL_GPU_JOB_H

#include "kiln/device.h"
#include "kiln/kernel/vector.h"
#include "pool/window.h"

enum { WIDE = VECTOR_DIM_IS_C && VECTOR > 1 };

typedef struct job {
  kiln_index at[POOL_AXES];
  char *start[POOL_TENSORS]; /* of its first channel */
  int channels;              /* of the vector, that exist */
} job;

static inline bool is_average(const pool_args *args) {
  return GENERAL ? args->form.average : KIND_IS_AVG;
}

static inline bool is_indexed(const pool_args *args) {
  return GENERAL ? args->form.tensor[POOL_INDICES].type != KILN_NO_TYPE : INDICES;
}

static inline kiln_type type_of(const pool_args *args, int t) {
  return GENERAL ? args->form.tensor[t].type : t == POOL_INDICES ? INDICES_TYPE : TYPE;
}

static inline job job_of(const pool_args *args, kiln_index number) {
  const bool channels_inner = GENERAL ? args->channels_inner : VECTOR_DIM_IS_C;
  job on = {0};
  KILN_FOR (turn, POOL_N + 1) {
    const int a = turn == 0 || turn == POOL_N ? POOL_C : turn - 1;
    if (a != POOL_C || (turn == 0) == channels_inner) {
      on.at[a] = number;
      number = kiln_divmod(&on.at[a], args->grid[a]);
    }
  }
  on.at[POOL_C] *= VECTOR;
  on.channels =
      WIDE ? VECTOR : (int)kiln_min(VECTOR, (kiln_index)args->form.channels - on.at[POOL_C]);
  KILN_FOR (t, POOL_TENSORS) {
    const int64_t *strides = args->form.tensor[t].strides;
    const int64_t offset = number * strides[POOL_N] + on.at[POOL_C] * (WIDE ? 1 : strides[POOL_C]);
    if (t != POOL_INDICES || is_indexed(args))
      on.start[t] = args->data[t] + offset * kiln_type_size(type_of(args, t));
  }
  return on;
}

#define EACH_JOB(on, args)                                                                         \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index number = (kiln_index)kiln_block() * KILN_THREADS + kiln_thread();                \
       number < (kiln_index)(args)->jobs; number += (kiln_index)kiln_blocks() * KILN_THREADS)      \
    for (job on = job_of(args, number); (on).channels; (on).channels = 0)

static inline kiln_index offset_in(const pool_args *args, int t, kiln_index d, kiln_index h,
                                   kiln_index w) {
  const int64_t *strides = args->form.tensor[t].strides;
  return d * (kiln_index)strides[POOL_D] + h * (kiln_index)strides[POOL_H] +
         w * (kiln_index)strides[POOL_W];
}

/* A vector as it was loaded: in up to 32 bytes if it is contiguous, and else element by element. */
typedef struct loaded {
  kiln_vector halves[2];
  uint64_t single[VECTOR];
} loaded;

/* Past the last channel it loads the first again. */
KILN_GLUE loaded load_vector(const pool_args *args, const job *on, int t, kiln_index offset) {
  const int size = kiln_type_size(type_of(args, t));
  const char *from = on->start[t] + (int64_t)offset * size;
  loaded made = {0};
  KILN_FOR (half, 2)
    if (WIDE && half * 16 < VECTOR * size)
      made.halves[half] = kiln_vector_load(from + 16 * half, (int)kiln_min(16, VECTOR * size));
  KILN_FOR (e, WIDE ? 0 : VECTOR)
    made.single[e] = kiln_load_bits(
        from, size, (e < on->channels ? e : 0) * (kiln_index)args->form.tensor[t].strides[POOL_C]);
  return made;
}

static inline uint64_t bits_in(const pool_args *args, int t, const loaded *of, int e) {
  const int size = kiln_type_size(type_of(args, t));
  return WIDE ? kiln_vector_get(of->halves[e * size / 16], size, e % (16 / size)) : of->single[e];
}

static inline real value_in(const pool_args *args, int t, const loaded *of, int e) {
  const uint64_t bits = bits_in(args, t, of, e);
  return on_integers(args) ? (real)kiln_as_f64(bits) : REAL(kiln_decode)(type_of(args, t), bits);
}

/* `values` is an array of real or of int64_t. */
#define STORE_VECTOR(args, on, t, offset, values)                                                  \
  do {                                                                                             \
    const kiln_type type_ = type_of(args, t);                                                      \
    char *to_ = (on)->start[t] + (int64_t)(offset) * kiln_type_size(type_);                        \
    if (WIDE)                                                                                      \
      kiln_store_values(type_, to_, values, VECTOR);                                               \
    KILN_FOR (e_, WIDE ? 0 : VECTOR)                                                               \
      if (e_ < (on)->channels)                                                                     \
        KILN_TYPED(kiln_store, __typeof__(*(values)))(                                             \
            type_, to_, e_ * (kiln_index)(args)->form.tensor[t].strides[POOL_C], (values)[e_]);    \
  } while (0)

#endif
