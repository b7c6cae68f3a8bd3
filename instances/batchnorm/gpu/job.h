/* Which elements of the M x K tensors a thread works on, and where they are. */
#ifndef KILN_BATCHNORM_GPU_JOB_H
#define KILN_BATCHNORM_GPU_JOB_H

#include "batchnorm/element.h"
#include "batchnorm/gpu/channel.h"
#include "kiln/device.h"

/* A thread's slice is ALONG_M x ALONG_K chunks, each of CHUNK consecutive elements on the vector
 * axis.
 *
 * Folded, a row is the planes of a tile's channels, end to end. Each of its columns then counts as
 * a channel until the block's results are merged. The threads along M follow from the plane's size.
 */
enum {
  TILE_M = FOLDED ? THREADS_M : THREADS_M * SLICE_M,
  TILE_K = THREADS_K * SLICE_K,
  CHUNK_M = VECTOR_DIM_IS_M ? CHUNK : 1,
  CHUNK_K = CHUNK / CHUNK_M,
  ALONG_M = SLICE_M / CHUNK_M,
  ALONG_K = SLICE_K / CHUNK_K
};

static inline int width_of(int role) {
  return role == KILN_BN_DY ? DY_VECTOR : role == KILN_BN_RESULT ? RESULT_VECTOR : X_VECTOR;
}

/* Along M and K. */
static inline kiln_tuple my_thread(const batchnorm_args *args) {
  if (FOLDED)
    return kiln_coord(kiln_layout_from(2, (kiln_extent[]){args->row_chunks, {0}}, NULL),
                      kiln_thread());
  return kiln_unpack_in(KILN_TUPLE(VECTOR_DIM_IS_K, VECTOR_DIM_IS_M),
                        KILN_TUPLE(THREADS_M, THREADS_K), kiln_thread());
}

/* Where one of this thread's elements lies in a tile, along M (0) or K (1). Neighbouring
 * threads have neighbouring chunks. */
static inline kiln_index place_in_tile(const batchnorm_args *args, int axis, int element) {
  const kiln_share mine =
      kiln_partition_at(KILN_TUPLE(THREADS_M * SLICE_M, TILE_K), KILN_TUPLE(THREADS_M, THREADS_K),
                        my_thread(args), KILN_TUPLE(CHUNK_M, CHUNK_K));
  return kiln_leaf(kiln_lift(mine, KILN_TUPLE(element, element)), axis);
}

/* Which of the tile's channels one of the thread's SLICE_M is. */
static inline kiln_index channel_in_tile(const batchnorm_args *args, int m) {
  return FOLDED ? kiln_divide(place_in_tile(args, 0, m), args->plane) : place_in_tile(args, 0, m);
}

static inline kiln_index k_of(const batchnorm_args *args, kiln_index step, int b) {
  if (!FOLDED)
    return step * TILE_K + place_in_tile(args, 1, b * CHUNK_K);
  /* Threads that are left over from whole rows start past the end. */
  const kiln_index rows = (kiln_index)args->rows, row = my_thread(args).at[1];
  return (step * SLICE_K + b) * rows + (row < rows ? row : (kiln_index)args->k);
}

/* A tensor's kept axes or its reduced ones, which this merges into M or into K. A vector's stride
 * is known. */
static inline kiln_layout layout_along(const batchnorm_axis *axes, int rank, int role,
                                       bool is_vector_axis) {
  kiln_extent extents[TUNED_RANK];
  int64_t strides[TUNED_RANK];
  KILN_FOR (i, TUNED_RANK)
    if (i < rank)
      extents[i] = axes[i].extent,
      strides[i] = i == 0 && is_vector_axis && width_of(role) > 1 ? 1 : axes[i].stride[role];
  return kiln_layout_from(rank, extents, strides);
}

static inline kiln_layout kept_axes(const batchnorm_args *args, int role) {
  return layout_along(args->m_axes, KEPT_RANK, role, VECTOR_DIM_IS_M);
}

static inline kiln_layout reduced_axes(const batchnorm_args *args, int role) {
  return layout_along(args->k_axes, RANK, role, VECTOR_DIM_IS_K);
}

/* One block's tile and group, as this thread sees them. */
typedef struct job {
  kiln_index tile, group, last_step; /* its steps are group, group + groups, ... */
  /* A chunk past the end of M repeats the last one and stores nothing, so loads need no guard. */
  kiln_index m[ALONG_M];
  bool stores[ALONG_M];
  kiln_index base[ALONG_M][DATA];
} job;

static inline job job_of(const batchnorm_args *args, kiln_index id) {
  const kiln_index groups = (kiln_index)args->groups,
                   columns = FOLDED ? (kiln_index)args->plane.size : 1;
  job made = {.group = kiln_divide(id, args->tiles)};
  made.tile = id - made.group * (kiln_index)args->tiles.size;
  made.last_step = made.group + ((kiln_index)args->rounds - 1) * groups;
  made.last_step -= made.last_step < (kiln_index)args->steps ? 0 : groups;
  KILN_FOR (a, ALONG_M) {
    const kiln_index m = made.tile * TILE_M * columns + place_in_tile(args, 0, a * CHUNK_M),
                     end = (kiln_index)args->m * columns;
    made.stores[a] = m < end;
    made.m[a] = kiln_min(m, end - CHUNK_M);
    EACH_DATA (t)
      made.base[a][t] =
          GENERAL ? channel_offset(args, t, made.m[a]) : kiln_offset(kept_axes(args, t), made.m[a]);
  }
  return made;
}

/* Where a chunk is. */
typedef struct chunk_place {
  kiln_index offset[DATA];
  unsigned valid; /* a bit for each of its elements */
} chunk_place;

enum { WHOLE_CHUNK = (1 << CHUNK) - 1 };

static inline chunk_place locate_chunk(const batchnorm_args *args, const job *on, kiln_index step,
                                       int a, int b) {
  const bool within = k_of(args, step, b) < (kiln_index)args->k;
  const kiln_index k = k_of(args, step, b);
  chunk_place at = {.valid = within ? WHOLE_CHUNK : 0};
  EACH_DATA (t)
    at.offset[t] = on->base[a][t] +
                   (GENERAL ? kiln_offset_from(args->k_rank, args->k_extents, args->k_strides[t], k)
                            : kiln_offset(reduced_axes(args, t), k));
  if (RAGGED) {
    /* The chunk moves back to an aligned address, so its ends may belong to other planes. */
    const int back = (int)(at.offset[KILN_BN_X] & (CHUNK - 1));
    const kiln_index first = kiln_coord(reduced_axes(args, KILN_BN_X), k).at[0] - back,
                     room = kiln_max((kiln_index)args->plane.size - first, 0);
    at.valid =
        within ? WHOLE_CHUNK << kiln_max(-first, 0) & ((1U << kiln_min(room, CHUNK)) - 1) : 0;
    EACH_DATA (t)
      at.offset[t] -= back;
  }
  return at;
}

/* Of a chunk's vector `v`. */
static inline char *vector_address(const batchnorm_args *args, int role, chunk_place at, int v) {
  const kiln_index stride =
      CHUNK == 1 ? 0
                 : (VECTOR_DIM_IS_M ? kept_axes(args, role) : reduced_axes(args, role)).stride[0];
  return address_of(args, role, at.offset[role] + v * width_of(role) * stride);
}

#endif
