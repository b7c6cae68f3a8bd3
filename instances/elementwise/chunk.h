/* A chunk is the CHUNK consecutive elements that a GPU thread computes together. Each tensor moves
 * its part in pieces of its own vector width. */
#ifndef KILN_ELEMENTWISE_CHUNK_H
#define KILN_ELEMENTWISE_CHUNK_H

#include "elementwise/apply.h"
#include "kiln/kernel/vector.h"

/* Still in the tensor's type, so that a load is not waited for until its values are needed. */
typedef struct raw_chunk {
  kiln_vector piece[CHUNK];
} raw_chunk;

static inline int width_of(int tensor) {
  return VECTOR[tensor] < CHUNK ? VECTOR[tensor] : CHUNK;
}

/* The chunk that starts at `index` of a layout whose first element is at `base`. */
static inline raw_chunk load_chunk(const elementwise_data *data, int t, elementwise_access access,
                                   kiln_layout layout, kiln_index base, kiln_index index) {
  const int size = size_of(t), width = width_of(t);
  raw_chunk chunk = {0};
  KILN_FOR (i, CHUNK) {
    if (i % width != 0)
      continue;
    kiln_vector *piece = &chunk.piece[i / width];
    const char *first = address_of(data, t, base + kiln_offset(layout, index + i));
    if (width == 1 || access == ACCESS_WIDE)
      *piece = kiln_vector_load(first, size * width);
    else
      *piece = kiln_vector_load(first, size);
  }
  return chunk;
}

static inline void decode_chunk(int t, elementwise_access access, raw_chunk chunk,
                                compute_t values[CHUNK][INPUTS]) {
  const int size = size_of(t), width = width_of(t);
  KILN_FOR (i, CHUNK) {
    kiln_vector *piece = &chunk.piece[i / width];
    if (width > 1 && i % width == 0 && access == ACCESS_SPLAT)
      *piece = kiln_vector_splat(*piece, size);
    values[i][t] = decode(TYPE[t], kiln_vector_get(*piece, size, i % width));
  }
}

static inline void apply_to_chunk(const elementwise_data *data, compute_t values[CHUNK][INPUTS],
                                  compute_t results[OUTPUTS][CHUNK]) {
  const scalars scalar = scalars_of(data);
  KILN_FOR (i, CHUNK) {
    compute_t out[OUTPUTS];
    apply_function(values[i], scalar.at, out);
    KILN_FOR (o, OUTPUTS)
      results[o][i] = out[o];
  }
}

static inline void store_chunk(const elementwise_data *data, int t, const compute_t *results,
                               kiln_layout layout, kiln_index base, kiln_index index) {
  const int width = width_of(t);
  KILN_FOR (i, CHUNK) {
    if (i % width == 0)
      kiln_vector_store(address_of(data, t, base + kiln_offset(layout, index + i)),
                        size_of(t) * width, kiln_vector_encode(TYPE[t], results + i, width));
  }
}

#endif
