/* Where a work tile's accumulators go: through the epilogue, or with split-K into the workspace.
 * The kernel `finish` then adds the splits up in a fixed order, and runs the epilogue. */
#ifndef KILN_GEMM_GPU_SPLIT_K_H
#define KILN_GEMM_GPU_SPLIT_K_H

#include "gemm/gpu/epilogue.h"
#include "gemm/gpu/scheduler.h"
#include "kiln/device.h"

/* Starts the kernel `run`. Only `finish` may start early: other blocks that come while these run
 * are spread unevenly over the SMs, which would slow the caller's next GEMM. */
static inline void begin_launch(void) {
  kiln_await_launch();
  if (SPLIT)
    kiln_admit_launch();
}

/* The coordinate may be past d's edge. */
static inline void store_vector(const gemm_args *args, result_locator *locate,
                                const work_tile *work, kiln_index row, kiln_index column,
                                const acc_t acc[D_VECTOR]) {
  if (row >= (kiln_index)args->data.size[AXIS_M] || column >= (kiln_index)args->data.size[AXIS_N])
    return;
  if (SPLIT) {
    const gemm_partials *to = &args->partials;
    const int64_t line = work->batch.index * to->lines.size + (D_AXIS == AXIS_M ? column : row);
    store_accumulators((acc_t *)to->data + work->split * to->split_size +
                           line * to->line_vectors.size * D_VECTOR +
                           (D_AXIS == AXIS_M ? row : column),
                       acc, D_VECTOR);
  } else {
    const vector_coord at = vector_at(&args->data, work->batch, row, column);
    acc_value values[D_VECTOR];
    KILN_FOR (i, D_VECTOR)
      values[i] = acc[i];
    finish_vector(&args->data, locate, &at, values);
  }
}

/* Integers are added in 64 bits, so only each split has to fit an i32. */
static inline void add_splits(const gemm_partials *from, kiln_index vector,
                              acc_value acc[D_VECTOR]) {
  enum { IN_FLIGHT = D_VECTOR * sizeof(acc_t) > 16 ? 4 : 8 };
  const acc_t *first = (const acc_t *)from->data + (int64_t)vector * D_VECTOR;
  KILN_NO_UNROLL
  for (int split = 0; split < from->splits; split += IN_FLIGHT) {
    acc_t parts[IN_FLIGHT][D_VECTOR] = {{0}};
    KILN_FOR (s, IN_FLIGHT)
      if (split + s < from->splits)
        load_accumulators(parts[s], first + (split + s) * from->split_size, D_VECTOR);
    KILN_FOR (s, IN_FLIGHT)
      KILN_FOR (i, D_VECTOR)
        acc[i] += parts[s][i];
  }
}

/* The body of the kernel `finish`, which only an instance with `split` launches. */
static inline void reduce_splits(const gemm_args *args, result_locator *locate) {
  if (!SPLIT)
    return;
  const gemm_partials *from = &args->partials;
  kiln_await_launch();
  KILN_NO_UNROLL
  for (kiln_index vector = (kiln_index)kiln_block() * KILN_THREADS + kiln_thread();
       vector < (kiln_index)(from->split_size / D_VECTOR);
       vector += (kiln_index)kiln_blocks() * KILN_THREADS) {
    acc_value acc[D_VECTOR] = {0};
    add_splits(from, vector, acc);
    kiln_index along = vector, line = kiln_divmod(&along, from->line_vectors);
    const gemm_batch batch = batch_at(&args->data, kiln_divmod(&line, from->lines));
    const vector_coord at = D_AXIS == AXIS_M
                                ? vector_at(&args->data, batch, along * D_VECTOR, line)
                                : vector_at(&args->data, batch, line, along * D_VECTOR);
    finish_vector(&args->data, locate, &at, acc);
  }
}

#endif
