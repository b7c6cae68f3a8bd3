/* Copies an operand that TMA or wide loads cannot read, into lines that they can. */
#ifndef KILN_GEMM_GPU_REALIGN_H
#define KILN_GEMM_GPU_REALIGN_H

#include "gemm/gpu/accumulators.h"
#include "gemm/gpu/major.h"
#include "gemm/gpu/realignment.h"
#include "gemm/groups.h"
#include "kiln/device.h"

static inline kiln_vector gather_vector(const gemm_data *data, const gemm_groups *groups,
                                        const realignment *plan, int role, kiln_index matrix,
                                        kiln_index line, kiln_index index) {
  const int width = 16 / SIZE;
  const gemm_tensor *tensor = &data->tensor[role];
  gemm_batch batch = {.at = {matrix}};
  KILN_FOR (axis, BATCH_AXES - 1)
    batch.at[axis + 1] = kiln_divmod(&batch.at[axis], plan->matrices[axis]);
  line = groups ? source_row(groups, role, line) : line;
  if (groups && line < 0)
    return (kiln_vector){0};
  const kiln_index along = index * width;
  const type_t *from =
      (const type_t *)tensor->data +
      offset_at(tensor, &batch, is_k_major(role) ? line : along, is_k_major(role) ? along : line);
  const kiln_index left = (kiln_index)(is_k_major(role) ? data->k : data->size[role]) - along;
  if (groups && tensor->vectorised && left >= width)
    return kiln_vector_load(from, 16);
  kiln_vector vector = {0};
  KILN_FOR (i, width)
    if (i < left)
      vector = kiln_vector_put(vector, SIZE, i,
                               kiln_load_bits(from, SIZE, i * tensor->strides[is_k_major(role)]));
  return vector;
}

/* `groups` may be NULL. With it, the copy also gathers rows. */
KILN_GLUE void realign(const gemm_data *data, const gemm_groups *groups, const realignment *plan,
                       int role) {
  KILN_NO_UNROLL
  for (kiln_index index = kiln_block() * KILN_THREADS + kiln_thread();
       index < (kiln_index)plan->vectors; index += kiln_blocks() * KILN_THREADS) {
    kiln_index in_run = index, line = kiln_divmod(&in_run, plan->run_vectors),
               run = kiln_divmod(&line, plan->lines);
    const kiln_index matrix = kiln_divmod(&run, plan->runs),
                     run_vectors = (kiln_index)plan->run_vectors.size,
                     along = run * run_vectors + in_run;
    const kiln_index pitch = (kiln_index)plan->runs.size * run_vectors;
    ((kiln_vector *)plan->to)[(matrix * (kiln_index)plan->lines.size + line) * pitch + along] =
        gather_vector(data, groups, plan, role, matrix, line, along);
  }
}

/* The body of the kernel `realign`. */
KILN_GLUE void realign_both(const gemm_data *data, const realignment plans[2]) {
  kiln_await_launch();
  kiln_admit_launch();
  realign(data, NULL, &plans[A], A);
  realign(data, NULL, &plans[B], B);
}

#endif
