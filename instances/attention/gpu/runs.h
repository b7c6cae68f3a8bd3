/* A few neighbours of a row, to and from the compute type; and a thread's run among all rows.
 *
 * Unless an instance has ANY_LAYOUT, its planner sees to it that rows are contiguous and aligned,
 * that the runs divide them, and that they are of its TYPE or of f32. */
#ifndef KILN_ATTENTION_GPU_RUNS_H
#define KILN_ATTENTION_GPU_RUNS_H

#include "attention/gpu/work.h"
#include "attention/row.h"
#include "kiln/kernel/vector.h"

static inline bool is_vector(const attention_tensor *tensor, int first, int dim) {
  return tensor->strides[DIM] == 1 && first + RUN <= dim &&
         tensor->alignment >= least_of(16, RUN * kiln_type_size(tensor->type));
}

/* From element `first` of the row at `offset`, which has `dim`. What lies past that reads as 0. */
static inline void load_run(const attention_tensor *tensor, int64_t offset, int first, int dim,
                            compute_t values[RUN]) {
  const bool whole = !ANY_LAYOUT || is_vector(tensor, first, dim);
  if (whole && tensor->type == COMPUTE)
    kiln_load_values(COMPUTE, (const compute_t *)tensor->data + offset + first, values, RUN);
  else if (whole && (ANY_LAYOUT ? tensor->type == KILN_F16 : TYPE == KILN_F16))
    kiln_load_values(KILN_F16, (const uint16_t *)tensor->data + offset + first, values, RUN);
  else if (whole && (ANY_LAYOUT ? tensor->type == KILN_BF16 : TYPE == KILN_BF16))
    kiln_load_values(KILN_BF16, (const uint16_t *)tensor->data + offset + first, values, RUN);
  else
    KILN_FOR (i, RUN)
      values[i] =
          first + i < dim ? load_element(tensor, offset + (first + i) * tensor->strides[DIM]) : 0;
}

static inline void store_run(const attention_tensor *tensor, int64_t offset, int first, int dim,
                             const compute_t values[RUN]) {
  if (tensor->type == COMPUTE && (!ANY_LAYOUT || is_vector(tensor, first, dim)))
    kiln_store_values(COMPUTE, (compute_t *)tensor->data + offset + first, values, RUN);
  else if (!ANY_LAYOUT)
    kiln_store_values(TYPE, (type_t *)tensor->data + offset + first, values, RUN);
  else
    KILN_FOR (i, RUN)
      if (first + i < dim)
        store_element(tensor, offset + (first + i) * tensor->strides[DIM], values[i]);
}

/* A run of a row, by the axes of its tensor. */
typedef struct run_place {
  int batch, head, token, run;
} run_place;

static inline run_place run_at(const row_grid *grid, kiln_index job) {
  run_place at;
  at.run = divide_off(&job, grid->runs);
  at.head = divide_off(&job, grid->heads);
  at.token = divide_off(&job, grid->tokens);
  at.batch = (int)job;
  return at;
}

static inline int64_t offset_at(const attention_tensor *tensor, run_place at) {
  return offset_of(tensor, at.batch, at.head, at.token);
}

/* Packed tensors may have tokens that belong to no sequence. */
KILN_GLUE bool is_in_sequence(const attention_form *form, int offsets, int token) {
  if (!has(form, offsets))
    return true;
  const range own =
      tokens_in(form, offsets, search_offsets(form, offsets, token, kiln_extent_of(1), 0));
  return token >= own.begin && token < own.end;
}

/* A loop in which each thread takes one job at a time, and whole blocks stay together. */
#define EACH_JOB(job, jobs)                                                                        \
  KILN_NO_UNROLL                                                                                   \
  for (kiln_index job = (kiln_index)kiln_block() * KILN_THREADS + kiln_thread();                   \
       (job) - kiln_thread() < (kiln_index)(jobs);                                                 \
       (job) += (kiln_index)kiln_blocks() * KILN_THREADS)

#endif
