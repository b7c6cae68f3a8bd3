/* Where the elements of one product are. conv/places.h has the same two functions, which is all
 * that the general kernel and the CPU's epilogue know of either op's tensors. */
#ifndef KILN_GEMM_PLACES_H
#define KILN_GEMM_PLACES_H

#include "gemm/args.h"

typedef struct places {
  const gemm_data *data;
  gemm_batch batch;
} places;

static inline places places_of(const gemm_data *data, const void *geometry,
                               const gemm_batch *batch) {
  (void)geometry;
  return (places){data, *batch};
}

/* The coordinate is within the product's sizes. */
static inline kiln_place place_in(const places *of, int role, kiln_index row, kiln_index column) {
  return (kiln_place){offset_at(&of->data->tensor[role], &of->batch, row, column), true};
}

#endif
