/* A slice: the chunks that a thread holds in one step, and the elements in them. */
#ifndef KILN_ROWS_GPU_SLICE_H
#define KILN_ROWS_GPU_SLICE_H

#include "kiln/kernel/vector.h"
#include "rows/gpu/job.h"

/* One tensor's bits in a chunk. A general instance has converted its one element already. */
typedef struct chunk_bits {
  kiln_vector halves[2];
} chunk_bits;

/* An argmax's second pass is most of its work, so it keeps what its first has converted. */
enum { WIDEN = finds_place(REDUCTION) && !GENERAL };

typedef struct slice {
  chunk_bits inputs[ROLES - ROWS_X][CHUNKS];
  real values[CHUNKS][VECTOR]; /* with WIDEN: what stands for x */
} slice;

/* Every row reads the same scale and bias, so they come from the cache when they are due. A
 * shallow slice is for few rows, and must not wait twice for memory. */
static inline bool is_held(int role) {
  return takes(role) &&
         ((role != ROWS_SCALE && role != ROWS_BIAS) || (DEPTH <= 2 && !GENERAL && !PREFETCH));
}

/* A scale or a bias is one number for a vector that goes across rows. */
static inline int stored_width(int role, int width) {
  return ACROSS && (role == ROWS_SCALE || role == ROWS_BIAS) ? 1 : width;
}

static inline real decode(const rows_args *args, kiln_type type, uint64_t bits) {
  return on_integers(reduction_of(args)) ? from_bits((whole)kiln_decode_i64(type, bits))
                                         : REAL(kiln_decode)(type, bits);
}

static inline chunk_bits gather(const char *from, int size, int width) {
  chunk_bits made = {0};
  KILN_FOR (e, VECTOR)
    if (e < width)
      made.halves[e * size / 16] = kiln_vector_put(made.halves[e * size / 16], size,
                                                   e % (16 / size), kiln_load_bits(from, size, e));
  return made;
}

KILN_GLUE chunk_bits load_chunk(const rows_args *args, const job *on, int role, chunk_place at) {
  const kiln_type type = GENERAL ? KILN_F64 : type_of(args, role);
  const int size = kiln_type_size(type), width = stored_width(role, at.width);
  /* Adding -0 compiles to nothing. */
  const kiln_vector absent =
      kiln_vector_splat(kiln_vector_put((kiln_vector){0}, size, 0,
                                        kiln_encode_f32(type, role == ROWS_SCALE  ? 1
                                                              : role == ROWS_DSUM ? -0.0F
                                                                                  : 0)),
                        size);
  chunk_bits made = {{absent, absent}};
  if (!is_present(args, role))
    return made;
  const char *from = address_of(args, on, role, at.k);
  if (GENERAL) {
    const bool any = role >= ROWS_FUSED || FORMULA_HAS(PREPARES);
    const kiln_type stored = type_of(args, role);
    const real value = any ? decode(args, stored, kiln_load_element(stored, from, 0))
                           : load_float(stored, from, 0);
    made.halves[0] = kiln_vector_put((kiln_vector){0}, size, 0, (uint64_t)bits_of(value));
    return made;
  }
  if (RAGGED && role != ROWS_X && width > 1 && args->tensor[role].gathered)
    return gather(from, size, width);
  made.halves[0] = kiln_vector_load(from, (int)kiln_min(16, width * size));
  if (width * size > 16)
    made.halves[1] = kiln_vector_load(from + 16, 16);
  return made;
}

static inline real value_in(const rows_args *args, int role, const chunk_bits *bits, int e) {
  if (GENERAL)
    return from_bits((whole)kiln_vector_get(bits->halves[0], 8, 0));
  const kiln_type type = type_of(args, role);
  const int size = kiln_type_size(type), at = stored_width(role, VECTOR) > 1 ? e : 0;
  return decode(args, type, kiln_vector_get(bits->halves[at * size / 16], size, at % (16 / size)));
}

static inline real fuse(const rows_args *args, real first, const chunk_bits *bits, int e) {
  real in[INPUTS] = {first}, scalars[SCALARS + 1], out[OUTPUTS];
  KILN_FOR (i, INPUTS - 1)
    in[i + 1] = value_in(args, ROWS_FUSED + i, &bits[ROWS_FUSED + i - ROWS_X], e);
  if (!on_integers(reduction_of(args))) {
    KILN_FOR (i, SCALARS)
      scalars[i] = (real)args->function_scalars[i];
    REAL(kiln_fn)(in, scalars, out);
    return out[0];
  }
  int64_t integers[INPUTS], factors[SCALARS + 1], results[OUTPUTS];
  KILN_FOR (i, INPUTS)
    integers[i] = bits_of(in[i]);
  KILN_FOR (i, SCALARS)
    factors[i] = (int32_t)args->function_scalars[i];
  kiln_fn_i64(integers, factors, results);
  return from_bits((whole)results[0]);
}

/* All the inputs' bits in one chunk. */
typedef struct chunk_inputs {
  chunk_bits of[ROLES - ROWS_X];
} chunk_inputs;

/* Each pass converts the bits anew. Kept from one to the next, the values would need twice the
 * registers. */
KILN_GLUE chunk_bits held_bits(const rows_args *args, int role, chunk_bits bits, int width) {
  const int bytes = GENERAL ? 0 : stored_width(role, width) * kiln_type_size(type_of(args, role));
  KILN_FOR (word, 8)
    if (4 * word < bytes)
      bits.halves[word / 4][word % 4] = kiln_opaque(bits.halves[word / 4][word % 4]);
  return bits;
}

enum { SCALE_HALVES = (VECTOR * sizeof(scale_t) + 15) / 16 };

/* With PREFETCH, each thread has a copy of its scale at the start of shared memory. */
static inline kiln_vector *shared_scale(int chunk, int half) {
  KILN_DYNAMIC_SHARED(shared);
  return (kiln_vector *)shared + (chunk * SCALE_HALVES + half) * BLOCK + kiln_thread();
}

KILN_GLUE chunk_bits input_of(const rows_args *args, const job *on, const slice *held, int role,
                              int chunk, chunk_place at) {
  if (is_held(role))
    return held_bits(args, role, held->inputs[role - ROWS_X][chunk], at.width);
  if (!PREFETCH || role != ROWS_SCALE)
    return load_chunk(args, on, role, at);
  chunk_bits made = {0};
  KILN_FOR (half, SCALE_HALVES)
    made.halves[half] = *shared_scale(chunk, half);
  return held_bits(args, role, made, at.width);
}

KILN_GLUE chunk_inputs inputs_of(const rows_args *args, const job *on, const slice *held, int chunk,
                                 chunk_place at) {
  chunk_inputs made;
  KILN_FOR (i, ROLES - ROWS_X)
    made.of[i] = input_of(args, on, held, ROWS_X + i, chunk, at);
  return made;
}

KILN_GLUE element decoded(const rows_args *args, const chunk_inputs *in, chunk_place at, int e) {
  const kiln_index k = at.k + (ACROSS ? 0 : e);
  return (element){value_in(args, ROWS_X, &in->of[0], e),
                   value_in(args, ROWS_SECOND, &in->of[ROWS_SECOND - ROWS_X], e),
                   value_in(args, ROWS_DSUM, &in->of[ROWS_DSUM - ROWS_X], e),
                   value_in(args, ROWS_SCALE, &in->of[ROWS_SCALE - ROWS_X], e),
                   value_in(args, ROWS_BIAS, &in->of[ROWS_BIAS - ROWS_X], e),
                   (whole)(RANK == 1 ? k : column_offset(args, ROWS_PLACE, k))};
}

KILN_GLUE real as_stored(kiln_type type, real value) {
  return REAL(kiln_decode)(type, REAL(kiln_encode)(type, value));
}

/* What stands for x. */
KILN_GLUE real prepared(const rows_args *args, const settings *with, const chunk_inputs *in,
                        const element *at, int e) {
  if (FORMULA_HAS(FUSES_BEFORE))
    return value_of(with, &(element){.x = fuse(args, at->x, in->of, e)});
  if (!is_written(args, ROWS_SUM))
    return value_of(with, at);
  real sum = rounded_as(GENERAL ? args->compute : REAL_TYPE, at->x + at->second);
  /* A loop over types for each element of a slice would take minutes to compile. */
  if (!GENERAL)
    return as_stored(SECOND_TYPE, sum);
  KILN_WITH_FLOAT (type, type_of(args, ROWS_SUM))
    sum = as_stored(type, sum);
  return sum;
}

KILN_GLUE element element_of(const rows_args *args, const settings *with, const slice *held,
                             const chunk_inputs *in, int chunk, chunk_place at, int e) {
  element made = decoded(args, in, at, e);
  made.x = WIDEN ? held->values[chunk][e] : prepared(args, with, in, &made, e);
  return made;
}

/* Every load is issued before any is waited for. */
KILN_GLUE void load_slice(const rows_args *args, const settings *with, const job *on,
                          kiln_index step, slice *held) {
  KILN_FOR (i, ROLES - ROWS_X)
    if (is_held(ROWS_X + i))
      EACH_CHUNK (chunk, at, args, on, step)
        held->inputs[i][chunk] = load_chunk(args, on, ROWS_X + i, at);
  if (!WIDEN)
    return;
  EACH_CHUNK (chunk, at, args, on, step) {
    const chunk_inputs in = inputs_of(args, on, held, chunk, at);
    KILN_FOR (e, VECTOR) {
      const element plain = decoded(args, &in, at, e);
      if (e < at.width)
        held->values[chunk][e] = prepared(args, with, &in, &plain, e);
    }
  }
}

KILN_GLUE void store_chunk(const rows_args *args, const job *on, int role, chunk_place at,
                           const real *values) {
  const kiln_type type = type_of(args, role);
  if (GENERAL || at.width == 1)
    store_float(type, address_of(args, on, role, at.k), 0, values[0]);
  else
    kiln_store_values(type, address_of(args, on, role, at.k), values, VECTOR);
}

#endif
