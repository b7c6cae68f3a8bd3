/* Where sums go: through the epilogue into d, or, with K split, into the workspace, from which the
 * kernel `finish` adds them up in order.
 *
 * They go in runs of RUN elements along RUN_AXIS, which the including kernel defines. */
#ifndef KILN_GEMM_GPU_OUTPUT_H
#define KILN_GEMM_GPU_OUTPUT_H

#include "common/vector.h"
#include "gemm/atomic.h"
#include "gemm/formula.h"
#include "gemm/gpu/sums.h"
#include "gemm/gpu/walk.h"
#include "kiln/device.h"

#define decode KILN_TYPED(kiln_decode, compute_t)
#define encode KILN_TYPED(kiln_encode, compute_t)
#define encode_vector KILN_TYPED(kiln_vector_encode, compute_t)
#define times_alpha KILN_TYPED(times_alpha, compute_t)
#define plus_beta_c KILN_TYPED(plus_beta_c, compute_t)
#define epilogue KILN_TYPED(epilogue, compute_t)
#define add_to KILN_TYPED(add_to, compute_t)

typedef struct run_place {
  gemm_batch batch;
  kiln_index row, column;
  int count; /* of its elements that are within d */
} run_place;

/* Gives an offset in d or its like, and whether d has that element.
 * An op whose tensors are no plain matrices has defined this, and gpu/operand.h's functions. */
#ifndef GEMM_OWN_PLACES
static inline bool result_place(const gemm_data *data, int role, const gemm_batch *batch,
                                kiln_index row, kiln_index column, int64_t *offset) {
  *offset = offset_at(&data->tensor[role], batch, row, column);
  return true;
}
#endif

static inline char *address_of(const gemm_data *data, int role, kiln_type type,
                               const run_place *at) {
  int64_t offset = 0;
  result_place(data, role, &at->batch, at->row, at->column, &offset);
  return data->tensor[role].data + offset * kiln_type_size(type);
}

KILN_GLUE void read_run_as(kiln_type type, const gemm_data *data, int role, const run_place *at,
                           compute_t values[RUN]) {
  const int size = kiln_type_size(type);
  const gemm_tensor *tensor = &data->tensor[role];
  const char *from = address_of(data, role, type, at);
  if (RUN > 1 && tensor->whole && at->count == RUN) {
    const int piece = piece_of(RUN, size);
    KILN_FOR (i, RUN) {
      const kiln_vector vector = kiln_vector_load(from + i / piece * piece * size, piece * size);
      values[i] = decode(type, kiln_vector_get(vector, size, i % piece));
    }
  } else {
    KILN_FOR (i, RUN)
      values[i] = decode(
          type, kiln_load_bits(from, size, (i < at->count ? i : 0) * tensor->strides[RUN_AXIS]));
  }
}

KILN_GLUE void read_run(const gemm_data *data, int role, const run_place *at,
                        compute_t values[RUN]) {
  /* NOLINTNEXTLINE(bugprone-branch-clone): they are alike where d is f32 */
  if (sizeof(d_t) == 2 && data->tensor[role].type == KILN_F32)
    read_run_as(KILN_F32, data, role, at, values);
  else
    read_run_as(D_TYPE, data, role, at, values);
}

static inline void write_run(const gemm_data *data, const run_place *at, compute_t values[RUN]) {
  enum { PIECE = RUN * sizeof(d_t) < 16 ? RUN : 16 / sizeof(d_t) };
  const gemm_tensor *d = &data->tensor[D];
  d_t *to = (d_t *)address_of(data, D, D_TYPE, at);
  if (data->atomic) {
    /* The values take turns at the front, which keeps this rare path short. */
    KILN_NO_UNROLL
    for (int i = 0; i < at->count; i++) {
      add_to(to + i * d->strides[RUN_AXIS], D_TYPE, values[0]);
      KILN_FOR (next, RUN - 1)
        values[next] = values[next + 1];
    }
  } else if (RUN > 1 && d->whole && at->count == RUN) {
    KILN_FOR (p, RUN / PIECE)
      kiln_vector_store(to + p * PIECE, PIECE * sizeof(d_t),
                        encode_vector(D_TYPE, values + p * PIECE, PIECE));
  } else {
    KILN_FOR (i, RUN)
      if (i < at->count)
        kiln_store_bits(to, sizeof(d_t), i * d->strides[RUN_AXIS], encode(D_TYPE, values[i]));
  }
}

static inline void finish_run(const gemm_data *data, const run_place *at, const sum_t sums[RUN]) {
  if (!result_place(data, D, &at->batch, at->row, at->column, &(int64_t){0}))
    return;
  compute_t values[RUN], others[INPUTS][RUN];
  KILN_FOR (i, RUN)
    values[i] = times_alpha(data->scalar, (compute_t)sums[i]);
  KILN_FOR (t, OPERANDS)
    read_run(data, KILN_GEMM_OPERAND + t, at, others[1 + t]);
  if (data->tensor[C].data) {
    read_run(data, C, at, others[0]);
    KILN_FOR (i, RUN)
      values[i] = plus_beta_c(data->scalar, values[i], others[0][i]);
  }
  KILN_FOR (i, RUN) {
    compute_t in[INPUTS] = {values[i]};
    KILN_FOR (t, OPERANDS)
      in[1 + t] = others[1 + t][i];
    values[i] = epilogue(data->scalar, in);
  }
  write_run(data, at, values);
}

static inline run_place run_at(const gemm_data *data, gemm_batch batch, kiln_index row,
                               kiln_index column) {
  const kiln_index left = (kiln_index)data->size[RUN_AXIS] - (RUN_AXIS == AXIS_M ? row : column);
  return (run_place){batch, row, column, (int)kiln_min(left, RUN)};
}

/* Takes a run of a job's sums, from a coordinate of d that may be past its edge. */
static inline void emit_run(const gemm_args *args, const gemm_job *job, kiln_index row,
                            kiln_index column, const sum_t sums[RUN]) {
  if (row >= (kiln_index)args->data.size[AXIS_M] || column >= (kiln_index)args->data.size[AXIS_N])
    return;
  if (SPLIT) {
    const gemm_walk *walk = &args->walk;
    const int64_t line = job->batch.index * walk->lines.size + (RUN_AXIS == AXIS_M ? column : row);
    store_sums((sum_t *)walk->partials + job->split * walk->split_sums +
                   line * walk->line_runs.size * RUN + (RUN_AXIS == AXIS_M ? row : column),
               sums, RUN);
  } else {
    const run_place at = run_at(&args->data, job->batch, row, column);
    finish_run(&args->data, &at, sums);
  }
}

static inline void add_splits(const gemm_walk *walk, kiln_index run, sum_t sums[RUN]) {
  enum { IN_FLIGHT = RUN * sizeof(sum_t) > 16 ? 4 : 8 };
  const sum_t *first = (const sum_t *)walk->partials + (int64_t)run * RUN;
  KILN_NO_UNROLL
  for (int split = 0; split < walk->splits; split += IN_FLIGHT) {
    sum_t parts[IN_FLIGHT][RUN] = {{0}};
    KILN_FOR (s, IN_FLIGHT)
      if (split + s < walk->splits)
        load_sums(parts[s], first + (split + s) * walk->split_sums, RUN);
    KILN_FOR (s, IN_FLIGHT)
      KILN_FOR (i, RUN)
        sums[i] += parts[s][i];
  }
}

/* Only `finish` may start early. Blocks that come while these run are spread unevenly over the
 * units, which would slow the caller's next GEMM. */
static inline void begin_run(void) {
  kiln_await_launch();
  if (SPLIT)
    kiln_admit_launch();
}

/* The body of the kernel `finish`, which only an instance that splits K launches. */
static inline void finish_splits(const gemm_args *args) {
  if (!SPLIT)
    return;
  const gemm_walk *walk = &args->walk;
  kiln_await_launch();
  KILN_NO_UNROLL
  for (kiln_index run = (kiln_index)kiln_block() * KILN_THREADS + kiln_thread();
       run < (kiln_index)(walk->split_sums / RUN);
       run += (kiln_index)kiln_blocks() * KILN_THREADS) {
    sum_t sums[RUN] = {0};
    add_splits(walk, run, sums);
    kiln_index along = run, line = take(&along, walk->line_runs);
    const gemm_batch batch = batch_at(&args->data, take(&line, walk->lines));
    const run_place at = RUN_AXIS == AXIS_M ? run_at(&args->data, batch, along * RUN, line)
                                            : run_at(&args->data, batch, line, along * RUN);
    finish_run(&args->data, &at, sums);
  }
}

#endif
