/* What gemm/gpu/operand.h and output.h need of a convolution. It comes before the kernel's loop. */
#ifndef KILN_CONV_GPU_OPERAND_H
#define KILN_CONV_GPU_OPERAND_H

#include "conv/gpu/args.h"
#include "conv/places.h"

#define GEMM_OWN_PLACES
/* An instance that reads along the positions is for channels first, where it writes along them too.
 */
#define STORES_DOWN (A_VECTOR_DIM_IS_M != (int)OVER_POSITIONS)

/* The data starts the kernel's argument. */
static inline places places_in(const gemm_data *data, const gemm_batch *batch) {
  return places_of(data, &((const conv_args *)data)->geometry, batch);
}

typedef struct operands {
  const gemm_data *data;
  places in;
} operands;

static inline operands operands_of(const gemm_args *args, const gemm_job *job) {
  return (operands){&args->data, places_in(&args->data, &job->batch)};
}

static inline const type_t *operand_data(const gemm_args *args, const gemm_job *job, int role) {
  (void)job;
  return (const type_t *)args->data.tensor[role].data;
}

static inline kiln_place operand_place(const operands *of, int role, kiln_index outer,
                                       kiln_index k) {
  const kiln_index last = (kiln_index)of->data->size[role] - 1,
                   last_k = (kiln_index)of->data->k - 1;
  kiln_place place = place_in(&of->in, role, kiln_min(outer, last), kiln_min(k, last_k));
  place.valid &= (outer <= last) & (k <= last_k);
  return place;
}

static inline bool result_place(const gemm_data *data, int role, const gemm_batch *batch,
                                kiln_index row, kiln_index column, int64_t *offset) {
  const places in = places_in(data, batch);
  const kiln_place place = place_in(&in, role, row, column);
  *offset = place.offset;
  return place.valid;
}

#endif
