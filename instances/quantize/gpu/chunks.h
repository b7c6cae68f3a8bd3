/* A GPU thread's chunks of eight neighbours: reading them, and dividing and storing them. */
#ifndef KILN_QUANTIZE_GPU_CHUNKS_H
#define KILN_QUANTIZE_GPU_CHUNKS_H

#include "kiln/device.h"
#include "kiln/kernel/math.h"
#include "kiln/kernel/reduce.h"
#include "kiln/kernel/vector.h"
#include "quantize/scale.h"

enum { EIGHT = 8, CHUNK_VECTORS = sizeof(type_t) * EIGHT / 16 };

/* As it is in memory, which takes the fewest registers. */
typedef struct chunk {
  kiln_vector bits[CHUNK_VECTORS];
} chunk;

KILN_GLUE chunk load_chunk(const quantize_args *args, int64_t offset, bool exists) {
  chunk loaded = {};
  KILN_FOR (v, CHUNK_VECTORS)
    if (exists)
      loaded.bits[v] =
          kiln_vector_load((const char *)((const type_t *)args->data[X] + offset) + 16 * v, 16);
  return loaded;
}

static inline float value_in(const chunk *from, int i) {
  enum { EACH = EIGHT / CHUNK_VECTORS };
  return kiln_decode_f32(TYPE, kiln_vector_get(from->bits[i / EACH], sizeof(type_t), i % EACH));
}

KILN_GLUE magnitude largest_in(const chunk *from) {
  magnitude largest = 0;
  KILN_FOR (i, EIGHT)
    largest = larger(largest, magnitude_of(value_in(from, i)));
  return largest;
}

/* One Newton step makes a product with the reciprocal as good as a division, unless something
 * overflows or underflows. */
KILN_GLUE void divide_chunk(const chunk *from, float scale, float inverse, float results[EIGHT]) {
  if (__builtin_expect(scale > 0x1p-60F && scale < 0x1p60F, 1)) {
    KILN_FOR (i, EIGHT) {
      const float x = value_in(from, i), rough = x * inverse;
      results[i] = kiln_fma_f32(-kiln_fma_f32(rough, scale, -x), inverse, rough);
    }
    return;
  }
  KILN_FOR (i, EIGHT)
    results[i] = (float)((double)value_in(from, i) / scale);
}

#endif
