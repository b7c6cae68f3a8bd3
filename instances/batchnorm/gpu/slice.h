/* A thread's slice of the M x K tensors: where it is, loading it, and storing its results. */
#ifndef KILN_BATCHNORM_GPU_SLICE_H
#define KILN_BATCHNORM_GPU_SLICE_H

enum { READS_TYPES = GENERAL };

#include "batchnorm/channel.h"
#include "batchnorm/element.h"
#include "common/vector.h"
#include "kiln/device.h"

/* A slice is ALONG_M x ALONG_K chunks, each of CHUNK consecutive elements on the vector axis. */
enum {
  TILE_M = THREADS_M * SLICE_M,
  TILE_K = THREADS_K * SLICE_K,
  CHUNK_M = VECTOR_DIM_IS_M ? CHUNK : 1,
  CHUNK_K = CHUNK / CHUNK_M,
  ALONG_M = SLICE_M / CHUNK_M,
  ALONG_K = SLICE_K / CHUNK_K
};

static inline int width_of(int role) {
  return role == KILN_BN_DY ? DY_VECTOR : role == KILN_BN_RESULT ? RESULT_VECTOR : X_VECTOR;
}

static inline kiln_tuple my_thread(void) {
  return kiln_unpack_in(KILN_TUPLE(VECTOR_DIM_IS_K, VECTOR_DIM_IS_M),
                        KILN_TUPLE(THREADS_M, THREADS_K), kiln_thread());
}

/* Where one of this thread's elements lies in a tile, along M (0) or K (1). Threads take a chunk
 * each in turn, so that neighbours touch neighbouring memory. */
static inline kiln_index place_in_tile(int axis, int element) {
  const kiln_share mine =
      kiln_partition_at(KILN_TUPLE(TILE_M, TILE_K), KILN_TUPLE(THREADS_M, THREADS_K), my_thread(),
                        KILN_TUPLE(CHUNK_M, CHUNK_K));
  return kiln_leaf(kiln_lift(mine, KILN_TUPLE(element, element)), axis);
}

/* One block's tile and group, as this thread sees them. */
typedef struct job {
  kiln_index tile, group, last_step; /* its steps are group, group + groups, ... */
  /* A chunk past the end of M repeats the last channels and stores nothing, so loads need no guard.
   */
  kiln_index m[ALONG_M];
  bool stores[ALONG_M];
  kiln_index base[ALONG_M][DATA];
} job;

static inline job job_of(const batchnorm_args *args, kiln_index id) {
  const kiln_index groups = (kiln_index)args->groups;
  job made = {.group = kiln_divide(id, args->tiles)};
  made.tile = id - made.group * (kiln_index)args->tiles.size;
  made.last_step = made.group + ((kiln_index)args->rounds - 1) * groups;
  made.last_step -= made.last_step < args->steps ? 0 : groups;
  KILN_FOR (a, ALONG_M) {
    const kiln_index m = made.tile * TILE_M + place_in_tile(0, a * CHUNK_M);
    made.stores[a] = m < (kiln_index)args->m;
    made.m[a] = kiln_min(m, (kiln_index)args->m - CHUNK_M);
    EACH_DATA (t)
      made.base[a][t] = channel_offset(args, t, made.m[a]);
  }
  return made;
}

typedef struct spot {
  kiln_index offset[DATA];
  unsigned valid; /* a bit for each element of the chunk */
} spot;

enum { WHOLE_CHUNK = (1 << CHUNK) - 1 };

static inline kiln_layout reduced_axes(const batchnorm_args *args, int role) {
  return kiln_layout_from(RANK, args->k_extents, args->k_strides[role]);
}

static inline kiln_index k_offset(const batchnorm_args *args, int role, kiln_index k) {
  return GENERAL ? kiln_offset_from(args->k_rank, args->k_extents, args->k_strides[role], k)
                 : kiln_offset(reduced_axes(args, role), k);
}

static inline kiln_index k_of(kiln_index step, int b) {
  return step * TILE_K + place_in_tile(1, b * CHUNK_K);
}

static inline spot spot_of(const batchnorm_args *args, const job *on, kiln_index step, int a,
                           int b) {
  const bool within = k_of(step, b) < (kiln_index)args->k;
  spot at = {.valid = within ? WHOLE_CHUNK : 0};
  EACH_DATA (t)
    at.offset[t] =
        (kiln_index)((kiln_uindex)on->base[a][t] + (kiln_uindex)k_offset(args, t, k_of(step, b)));
  if (RAGGED) {
    /* The chunk moves back to an aligned address, so its ends may belong to other planes. */
    const int back = (int)(at.offset[KILN_BN_X] & (CHUNK - 1));
    const kiln_index first = kiln_coord(reduced_axes(args, KILN_BN_X), k_of(step, b)).at[0] - back,
                     room = kiln_max((kiln_index)args->plane - first, 0);
    at.valid &= (WHOLE_CHUNK << kiln_max(-first, 0)) & ((1U << kiln_min(room, CHUNK)) - 1);
    EACH_DATA (t)
      at.offset[t] -= back;
  }
  return at;
}

/* Of a chunk's vector `v`. Only single elements may be strided. */
static inline char *vector_address(const batchnorm_args *args, int role, spot at, int v) {
  const int64_t stride = VECTOR_DIM_IS_M ? args->m_strides[role][0] : args->k_strides[role][0];
  return address_of(
      args, role, at.offset[role] + v * (width_of(role) > 1 ? width_of(role) : (kiln_index)stride));
}

/* Elements stay as they were in memory, which for 16 bits halves their registers. */
typedef struct slice {
  kiln_vector vector[DATA][ALONG_M][ALONG_K][CHUNK];
} slice;

typedef enum reading { X_ALONE, FOR_SUMS, FOR_RESULT } reading;

static inline void load_slice(const batchnorm_args *args, const job *on, kiln_index step,
                              reading what, slice *into) {
  KILN_FOR (b, ALONG_K)
    KILN_FOR (a, ALONG_M) {
      const spot at = spot_of(args, on, step, a, b);
      EACH_DATA (t) {
        if (t == KILN_BN_RESULT || (t != KILN_BN_X && what == X_ALONE))
          continue;
        const bool wanted =
            at.valid && !(BACKWARD && t == KILN_BN_X && what == FOR_RESULT && args->frozen);
        KILN_FOR (v, CHUNK / width_of(t))
          into->vector[t][a][b][v] = wanted ? kiln_vector_load(vector_address(args, t, at, v),
                                                               width_of(t) * size_of(args, t))
                                            : (kiln_vector){0};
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

static inline void store_chunk(const batchnorm_args *args, spot at, const acc_t results[CHUNK]) {
  const int size = size_of(args, KILN_BN_RESULT);
  KILN_FOR (v, CHUNK / RESULT_VECTOR) {
    char *to = vector_address(args, KILN_BN_RESULT, at, v);
    const kiln_vector vector = KILN_TYPED(kiln_vector_encode, acc_t)(
        type_of(args, KILN_BN_RESULT), results + v * RESULT_VECTOR, RESULT_VECTOR);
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
  KILN_FOR (a, ALONG_M) {
    const kiln_index first = channel_offset(args, role, on->m[a]);
    KILN_FOR (v, CHUNK_M / CHANNEL_VECTOR) {
      const kiln_index offset =
          first + v * (CHANNEL_VECTOR > 1 ? CHANNEL_VECTOR : (kiln_index)args->m_strides[role][0]);
      const kiln_vector vector =
          kiln_vector_load(address_of(args, role, offset), CHANNEL_VECTOR * size);
      KILN_FOR (i, CHANNEL_VECTOR)
        values.at[a * CHUNK_M + v * CHANNEL_VECTOR + i] =
            decode(args, role, kiln_vector_get(vector, size, i));
    }
  }
  return values;
}

#endif
