/* A thread's slice of the M x K tensors: loading it, and storing its results. */
#ifndef KILN_BATCHNORM_GPU_SLICE_H
#define KILN_BATCHNORM_GPU_SLICE_H

#include "batchnorm/gpu/job.h"
#include "kiln/kernel/vector.h"

/* Elements stay as they were in memory, which for 16 bits halves their registers. */
typedef struct slice {
  kiln_vector vector[DATA][ALONG_M][ALONG_K][CHUNK];
} slice;

typedef enum reading { X_ALONE, EVERY_INPUT, FOR_RESULT } reading;

static inline void load_slice(const batchnorm_args *args, const job *on, kiln_index step,
                              reading what, slice *into) {
  KILN_FOR (b, ALONG_K)
    KILN_FOR (a, ALONG_M) {
      const chunk_place at = locate_chunk(args, on, step, a, b);
      EACH_DATA (t) {
        if (t == KILN_BN_RESULT || (t != KILN_BN_X && what == X_ALONE))
          continue;
        const bool wanted =
            at.valid && !(BACKWARD && t == KILN_BN_X && what == FOR_RESULT && args->frozen);
        KILN_FOR (v, CHUNK / width_of(t))
          into->vector[t][a][b][v] = !wanted ? (kiln_vector){0}
                                             : kiln_vector_load(vector_address(args, t, at, v),
                                                                width_of(t) * size_of(args, t));
      }
    }
}

static inline acc_t value_in(const batchnorm_args *args, const slice *held, int role, int a, int b,
                             int i) {
  const kiln_vector vector = held->vector[role][a][b][i / width_of(role)];
  return decode(args, role, kiln_vector_get(vector, size_of(args, role), i % width_of(role)));
}

static inline void values_in(const batchnorm_args *args, const slice *held, int a, int b, int i,
                             acc_t values[DATA]) {
  EACH_DATA (t)
    if (t != KILN_BN_RESULT)
      values[t] = value_in(args, held, t, a, b, i);
}

/* Which of the thread's SLICE_M channels an element belongs to. */
static inline int channel_in_slice(int a, int i) {
  return a * CHUNK_M + i % CHUNK_M;
}

/* The reverse: which chunk along M has that channel. */
static inline int chunk_of(int m) {
  return m / CHUNK_M;
}

static inline void store_chunk(const batchnorm_args *args, chunk_place at,
                               const acc_t results[CHUNK]) {
  const int size = size_of(args, KILN_BN_RESULT);
  KILN_FOR (v, CHUNK / RESULT_VECTOR) {
    char *to = vector_address(args, KILN_BN_RESULT, at, v);
    const kiln_vector vector = kiln_vector_encode(type_of(args, KILN_BN_RESULT),
                                                  results + v * RESULT_VECTOR, RESULT_VECTOR);
    if (!RAGGED || at.valid == WHOLE_CHUNK) {
      kiln_vector_store(to, RESULT_VECTOR * size, vector);
      continue;
    }
    KILN_FOR (i, RESULT_VECTOR)
      if (at.valid >> (v * RESULT_VECTOR + i) & 1)
        kiln_store_bits(to, size, i, kiln_vector_get(vector, size, i));
  }
}

/* A value for each of the thread's channels. */
typedef struct per_channel {
  acc_t at[SLICE_M];
} per_channel;

/* Of a tensor that the problem has. */
static inline per_channel load_channels(const batchnorm_args *args, const job *on, int role) {
  const int size = size_of(args, role);
  per_channel values;
  KILN_FOR (v, SLICE_M / CHANNEL_VECTOR) {
    const int m = v * CHANNEL_VECTOR;
    const kiln_index channel = FOLDED ? kiln_divide(on->m[0] + m, args->plane) : on->m[chunk_of(m)];
    const char *from = address_of(args, role, channel_offset(args, role, channel)) +
                       (FOLDED ? 0 : m % CHUNK_M * size);
    const kiln_vector vector = kiln_vector_load(from, CHANNEL_VECTOR * size);
    KILN_FOR (i, CHANNEL_VECTOR)
      values.at[m + i] = decode(args, role, kiln_vector_get(vector, size, i));
  }
  return values;
}

#endif
