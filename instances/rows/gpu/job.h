/* A thread's place in its block's work: its rows, and its vectors in them.
 *
 * A block is `lanes` threads along a row by `groups` across rows. Neighbouring threads follow the
 * vectors: along a row, or with vector_dim m across the rows. */
#ifndef KILN_ROWS_GPU_JOB_H
#define KILN_ROWS_GPU_JOB_H

#include "kiln/device.h"
#include "kiln/kernel/vector.h"
#include "rows/formula.h"

enum {
  ACROSS = VECTOR_DIM_IS_M,
  OWN_ROWS = ACROSS ? VECTOR : 1,
  ALONG = ACROSS ? 1 : VECTOR, /* a vector's elements in one row */
  /* What a thread holds of a tensor. A ragged row adds an element before its aligned vectors, and
   * one after them. */
  CHUNKS = DEPTH + 2 * RAGGED,
  ROLES = ROWS_FUSED + INPUTS - 1
};

static inline rows_reduction reduction_of(const rows_args *args) {
  return GENERAL && FORMULA_HAS(FUSES_BEFORE) ? args->reduction : (rows_reduction)REDUCTION;
}

static inline kiln_type type_of(const rows_args *args, int role) {
  if (GENERAL)
    return args->tensor[role].type;
  if (role == ROWS_SCALE || role == ROWS_BIAS)
    return SCALE_TYPE;
  if (role == ROWS_SECOND || role == ROWS_SUM)
    return SECOND_TYPE;
  /* NOLINTNEXTLINE(bugprone-branch-clone): the types are alike only in some instances */
  return role == ROWS_X || (role >= ROWS_FUSED && FORMULA_HAS(FUSES_BEFORE)) ? X_TYPE : RESULT_TYPE;
}

/* Whether the instance has code for an input. */
static inline bool takes(int role) {
  if (role == ROWS_SECOND)
    return reads(role) && HAS_SECOND;
  return role == ROWS_DSUM ? reads(role) && HAS_DSUM : reads(role) || role >= ROWS_FUSED;
}

static inline bool is_present(const rows_args *args, int role) {
  const bool optional =
      GENERAL ? role > ROWS_X && role < ROWS_FUSED : role == ROWS_SCALE || role == ROWS_BIAS;
  return takes(role) && (!optional || has_tensor(args, role));
}

static inline bool is_written(const rows_args *args, int role) {
  return role == ROWS_SUM ? FORMULA_HAS(ADDS_RESIDUAL) && is_present(args, ROWS_SECOND)
                          : FORMULA_HAS(WRITES);
}

static inline bool is_clustered(const rows_args *args) {
  return CLUSTER > 1 && args->grid.parts > 1;
}

/* Where a block has several jobs, the one before may still be reading shared memory. */
static inline void sync_with_job_before(void) {
  if (GENERAL || FORMULA_HAS(SUMS_COLUMNS))
    kiln_sync();
}

typedef struct job {
  int lane, group;
  kiln_index tile, part;
  kiln_index row; /* the thread's first. A thread past the last row has row 0, and nothing to do */
  bool live;
  kiln_index begin, end; /* the part's vectors */
  int head, tail;        /* elements before and after the aligned vectors */
  kiln_index tail_at;
  char *start[ROLES]; /* of the row, in each tensor of elements */
} job;

static inline job job_of(const rows_args *args, kiln_index tile, kiln_index part) {
  const rows_grid *grid = &args->grid;
  job on = {.tile = tile, .part = part};
  if (ACROSS) {
    on.lane =
        (int)kiln_magic_div32((uint32_t)kiln_thread(), args->groups.magic32, args->groups.shift);
    on.group = kiln_thread() - on.lane * grid->groups;
  } else {
    on.lane = kiln_thread() & (grid->lanes - 1);
    on.group = kiln_thread() >> __builtin_ctz((unsigned)grid->lanes);
  }
  const kiln_index first = (tile * grid->groups + on.group) * OWN_ROWS;
  on.live = first < (kiln_index)args->rows && (!ACROSS || on.lane < grid->lanes);
  on.row = on.live ? first : 0;
  KILN_FOR (i, ROLES - ROWS_RESULT) {
    const int role = ROWS_RESULT + i;
    const bool same_in_each_row = role == ROWS_SCALE || role == ROWS_BIAS;
    on.start[role] = args->tensor[role].data;
    if (role < ROWS_X ? is_written(args, role) : !same_in_each_row && is_present(args, role))
      on.start[role] += row_offset(args, role, on.row) * kiln_type_size(type_of(args, role));
  }
  const kiln_index length = on.live ? (kiln_index)args->length : 0;
  if (RAGGED)
    on.head =
        (int)kiln_min(length, (kiln_index)(-((uintptr_t)on.start[ROWS_X] / sizeof(x_t)) % VECTOR));
  const kiln_index vectors = kiln_div(length - on.head, ALONG);
  on.tail_at = on.head + vectors * ALONG;
  on.tail = (int)(length - on.tail_at);
  on.begin = part * (kiln_index)grid->span;
  on.end = STAGED ? vectors : kiln_min(vectors, on.begin + (kiln_index)grid->span);
  return on;
}

/* One of a thread's chunks, in one step. */
typedef struct chunk_place {
  kiln_index k;
  int width; /* a constant */
  bool inside;
} chunk_place;

static inline chunk_place place_of(const rows_args *args, const job *on, kiln_index step,
                                   int chunk) {
  if (chunk < DEPTH) {
    const kiln_index turn = STAGED ? step * (kiln_index)args->grid.parts : step;
    kiln_index first = on->begin + turn * DEPTH * args->grid.lanes + on->lane;
    /* An addition finds each chunk, which is cheaper than a register for each. */
    if (!GENERAL)
      first = (kiln_index)kiln_opaque((uint32_t)first);
    const kiln_index vector = first + chunk * args->grid.lanes;
    return (chunk_place){on->head + vector * ALONG, VECTOR, vector < on->end};
  }
  const bool first = step == 0 && on->part == 0, is_head = chunk == DEPTH;
  return (chunk_place){(is_head ? 0 : on->tail_at) + on->lane, 1,
                       first && on->lane < (is_head ? on->head : on->tail)};
}

#define EACH_CHUNK(chunk, at, args, on, step)                                                      \
  KILN_FOR (chunk, CHUNKS)                                                                         \
    for (chunk_place at = place_of(args, on, step, chunk); (at).inside; (at).inside = false)

static inline char *address_of(const rows_args *args, const job *on, int role, kiln_index k) {
  const bool contiguous = ALONG > 1 && RANK == 1;
  return on->start[role] +
         (contiguous ? k : column_offset(args, role, k)) * kiln_type_size(type_of(args, role));
}

#endif
