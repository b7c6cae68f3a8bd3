/* gemm/places.h for a CPU instance's epilogue, which leaves the work to its frame. */
#ifndef KILN_CONV_CPU_PLACES_H
#define KILN_CONV_CPU_PLACES_H

#include "conv/cpu/frame.h"

typedef struct places {
  const conv_geometry *geometry;
  const gemm_batch *batch;
} places;

static inline places places_of(const gemm_data *data, const void *geometry,
                               const gemm_batch *batch) {
  (void)data;
  return (places){geometry, batch};
}

static inline kiln_place place_in(const places *of, int role, kiln_index row, kiln_index column) {
  return CONV_RESULT_PLACE(of->geometry, of->batch, role, row, column);
}

#endif
