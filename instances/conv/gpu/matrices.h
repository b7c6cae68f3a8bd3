/* A convolution's tensors as the matrices that GEMM's main loops and epilogue take. */
#ifndef KILN_CONV_GPU_MATRICES_H
#define KILN_CONV_GPU_MATRICES_H

#include "conv/gpu/args.h"
#include "conv/places.h"
#include "gemm/gpu/operand.h"

/* One product of the batch. */
typedef struct conv_product {
  const gemm_data *data;
  places in;
} conv_product;

/* The data starts the kernel's argument. */
static inline conv_product product_at(const gemm_data *data, const gemm_batch *batch) {
  return (conv_product){data, places_of(data, &((const conv_args *)data)->geometry, batch)};
}

/* Clamping keeps the offset of what lies past an edge from overflowing. */
static inline kiln_place operand_place(const conv_product *of, int role, kiln_tuple coord) {
  return place_in_group(&of->in, role,
                        kiln_min(coord.at[OUTER], (kiln_index)of->data->size[role] - 1),
                        kiln_min(coord.at[DEPTH], (kiln_index)of->data->k - 1));
}

static inline kiln_place place_in_a(const void *product, kiln_tuple coord) {
  return operand_place(product, A, coord);
}

static inline kiln_place place_in_b(const void *product, kiln_tuple coord) {
  return operand_place(product, B, coord);
}

/* The product must outlive it. Its group's offset is added once, here, and not to each element. */
static inline gemm_operand conv_operand(const conv_product *of, int role) {
  return (gemm_operand){.data = (const type_t *)of->data->tensor[role].data +
                                group_offset(&of->in, role),
                        .gemm = of->data,
                        .locate = role == A ? place_in_a : place_in_b,
                        .context = of};
}

/* A result_locator. */
static inline bool conv_result(const gemm_data *data, int role, const gemm_batch *batch,
                               kiln_index row, kiln_index column, int64_t *offset) {
  const conv_product of = product_at(data, batch);
  const kiln_place place = place_in(&of.in, role, row, column);
  *offset = place.offset;
  return place.valid;
}

#endif
