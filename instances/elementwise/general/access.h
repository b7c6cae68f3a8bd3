/* A thread's chunks of one tensor, to and from memory, as bits. */
#ifndef KILN_ELEMENTWISE_GENERAL_ACCESS_H
#define KILN_ELEMENTWISE_GENERAL_ACCESS_H

#include "elementwise/general/part.h"
#include "kiln/kernel/vector.h"

typedef struct chunks {
  kiln_vector at[MOST_CHUNKS];
} chunks;

/* Calls `function` with a constant for its first argument: the bytes of an element of `tensor`. */
#define WITH_SIZE(kernel, tensor, function, ...)                                                   \
  do {                                                                                             \
    const int size = (tensor)->element_bytes;                                                      \
    if (size == 1)                                                                                 \
      function(1, kernel, __VA_ARGS__);                                                            \
    else if (size == 2)                                                                            \
      function(2, kernel, __VA_ARGS__);                                                            \
    else if (size == 4)                                                                            \
      function(4, kernel, __VA_ARGS__);                                                            \
    else if (size == 8 && (kernel) == KERNEL_RUN_WIDE)                                             \
      function(8, kernel, __VA_ARGS__);                                                            \
    else                                                                                           \
      __builtin_trap();                                                                            \
  } while (0)

KILN_GLUE void load_wide(int size, int kernel, const char *data, const uint64_t *offsets,
                         chunks *to) {
  KILN_FOR (c, chunks_of(kernel, TENSORS))
    to->at[c] = kiln_vector_load(data + offsets[c] * size, chunk_of(kernel) * size);
}

KILN_GLUE void load_splat(int size, int kernel, const char *data, const uint64_t *offsets,
                          chunks *to) {
  KILN_FOR (c, chunks_of(kernel, TENSORS))
    to->at[c] = kiln_vector_splat(kiln_vector_load(data + offsets[c] * size, size), size);
}

KILN_GLUE void gather(int size, int kernel, const char *data, const uint64_t *offsets,
                      kiln_vector *to) {
  *to = (kiln_vector){0};
  KILN_FOR (i, chunk_of(kernel))
    *to = kiln_vector_put(*to, size, i, kiln_load_bits(data, size, (int64_t)offsets[i]));
}

KILN_GLUE void store_wide(int size, int kernel, char *data, const uint64_t *offsets, unsigned valid,
                          const chunks *from) {
  KILN_FOR (c, chunks_of(kernel, TENSORS))
    if (valid >> c * chunk_of(kernel) & 1)
      kiln_vector_store(data + offsets[c] * size, chunk_of(kernel) * size, from->at[c]);
}

KILN_GLUE void scatter(int size, int kernel, char *data, const uint64_t *offsets, unsigned valid,
                       kiln_vector from) {
  KILN_FOR (i, chunk_of(kernel))
    if (valid >> i & 1)
      kiln_store_bits(data, size, (int64_t)offsets[i], kiln_vector_get(from, size, i));
}

/* Moves each chunk one place down, so that a loop that is not unrolled can get at them all. */
KILN_GLUE void shift_down(int kernel, chunks *queue) {
  KILN_FOR (c, chunks_of(kernel, TENSORS) - 1)
    queue->at[c] = queue->at[c + 1];
}

KILN_GLUE chunks load_chunks(int kernel, const general_args *args, int t, const part *mine) {
  const general_tensor *tensor = &args->tensor[t];
  const char *data = args->data.tensor[t];
  const int count = chunks_of(kernel, TENSORS);
  uint64_t offsets[MOST_CHUNKS];
  chunks loaded = {0};
  if (tensor->access == ACCESS_GATHER || !mine->whole) {
    KILN_NO_UNROLL
    for (int c = 0; c < count; c++) {
      shift_down(kernel, &loaded);
      locate_elements(kernel, tensor, mine, c, offsets);
      WITH_SIZE(kernel, tensor, gather, data, offsets, &loaded.at[count - 1]);
    }
    return loaded;
  }
  locate_chunks(kernel, tensor, mine, offsets);
  if (tensor->access == ACCESS_WIDE)
    WITH_SIZE(kernel, tensor, load_wide, data, offsets, &loaded);
  else
    WITH_SIZE(kernel, tensor, load_splat, data, offsets, &loaded);
  return loaded;
}

KILN_GLUE void store_chunks(int kernel, const general_args *args, int t, const part *mine,
                            chunks results) {
  const general_tensor *tensor = &args->tensor[t];
  char *data = args->data.tensor[t];
  uint64_t offsets[MOST_CHUNKS];
  if (tensor->access == ACCESS_GATHER || !mine->whole) {
    KILN_NO_UNROLL
    for (int c = 0; c < chunks_of(kernel, TENSORS); c++) {
      locate_elements(kernel, tensor, mine, c, offsets);
      WITH_SIZE(kernel, tensor, scatter, data, offsets, mine->valid >> c * chunk_of(kernel),
                results.at[0]);
      shift_down(kernel, &results);
    }
    return;
  }
  locate_chunks(kernel, tensor, mine, offsets);
  WITH_SIZE(kernel, tensor, store_wide, data, offsets, mine->valid, &results);
}

#endif
