/* A tile through shared memory, with every type read at run time and indexed in 64 bits. Each tile
 * along K is summed by itself and then added to an f64, so K may have any length. */
#ifndef KILN_GEMM_GENERAL_MAINLOOP_H
#define KILN_GEMM_GENERAL_MAINLOOP_H

#include "gemm/general/epilogue.h"
#include "gemm/general/tile.h"
#include "gemm/gpu/scheduler.h"
#include "kiln/device.h"

enum {
  PITCH = TILE + 1,
  LOADS = TILE * TILE_K / KILN_THREADS,
  ACCUMULATORS = THREAD_TILE * THREAD_TILE
};

/* An element as the type that multiplies it. */
typedef union slot {
  float f32;
  double f64;
} slot;

/* Integers need each sum of a tile along K to be exact. */
static inline bool multiplies_in_f32(const gemm_data *data) {
  const int a = kiln_type_digits(data->tensor[A].type), b = kiln_type_digits(data->tensor[B].type);
  const int digits = kiln_type_digits(KILN_F32);
  return data->compute == KILN_F32
             ? a <= digits && b <= digits
             : data->compute == KILN_I64 && a + b <= digits - __builtin_ctz(TILE_K);
}

/* Where in a tile this thread's load i is. Neighbours go along K if the operand does. */
static inline kiln_tuple load_coord(const gemm_tensor *from, int i) {
  const int index = i * KILN_THREADS + kiln_thread();
  const bool k_major = from->strides[DEPTH] == 1;
  return KILN_TUPLE(k_major ? index / TILE_K : index % TILE,
                    k_major ? index % TILE_K : index / TILE);
}

/* Zero bits are a zero in every type. */
KILN_GLUE void load_operand(const gemm_data *data, element_locator *locate, const void *product,
                            const work_tile *work, int role, kiln_index k_tile,
                            uint64_t bits[LOADS]) {
  const gemm_tensor *from = &data->tensor[role];
  KILN_FOR (i, LOADS) {
    const kiln_tuple at = load_coord(from, i);
    const kiln_index outer = work->tile[role] * TILE + at.at[OUTER];
    const kiln_index k = k_tile * TILE_K + at.at[DEPTH];
    bits[i] = 0;
    if (outer >= data->size[role] || k >= data->k)
      continue;
    const kiln_place place = locate(product, role, outer, k);
    if (place.valid)
      bits[i] = kiln_load_element(from->type, from->data, place.offset);
  }
}

KILN_GLUE void store_operand(const gemm_tensor *from, const uint64_t bits[LOADS], bool in_f32,
                             slot *to) {
  KILN_FOR (i, LOADS) {
    const kiln_tuple at = load_coord(from, i);
    slot *mine = &to[at.at[DEPTH] * PITCH + at.at[OUTER]];
    if (in_f32)
      mine->f32 = kiln_decode_f32(from->type, bits[i]);
    else
      mine->f64 = kiln_decode_f64(from->type, bits[i]);
  }
}

#define MULTIPLY_IN(type, suffix)                                                                  \
  do {                                                                                             \
    type part[ACCUMULATORS] = {0};                                                                 \
    KILN_NO_UNROLL                                                                                 \
    for (int k = 0; k < TILE_K; k++)                                                               \
      KILN_FOR (i, ACCUMULATORS)                                                                   \
        part[i] += a[k * PITCH + i / THREAD_TILE * THREADS_SIDE].suffix *                          \
                   b[k * PITCH + i % THREAD_TILE * THREADS_SIDE].suffix;                           \
    KILN_FOR (i, ACCUMULATORS)                                                                     \
      acc[i] += part[i];                                                                           \
  } while (0)

static inline void multiply(const slot *a, const slot *b, bool in_f32, double *acc) {
  if (in_f32)
    MULTIPLY_IN(float, f32);
  else
    MULTIPLY_IN(double, f64);
}

/* A tile along K of a, and then one of b. */
static inline slot *shared_tiles(void) {
  KILN_SHARED(slot, tiles, 2 * TILE_K * PITCH);
  return tiles;
}

/* Each iteration loads a tile along K, and multiplies the one before while that arrives. */
KILN_GLUE void mainloop(const gemm_args *args, element_locator *locate, const void *product,
                        const work_tile *work, double acc[ACCUMULATORS]) {
  slot *a = shared_tiles(), *b = a + TILE_K * PITCH;
  const gemm_data *data = &args->data;
  const bool in_f32 = multiplies_in_f32(data);
  uint64_t bits[2][LOADS] = {{0}};
  KILN_NO_UNROLL
  for (kiln_index k_tile = 0; k_tile <= args->scheduler.k_tiles; k_tile++) {
    store_operand(&data->tensor[A], bits[A], in_f32, a);
    store_operand(&data->tensor[B], bits[B], in_f32, b);
    kiln_sync();
    load_operand(data, locate, product, work, A, k_tile, bits[A]);
    load_operand(data, locate, product, work, B, k_tile, bits[B]);
    if (k_tile > 0)
      multiply(a + kiln_thread() / THREADS_SIDE, b + kiln_thread() % THREADS_SIDE, in_f32, acc);
    kiln_sync();
  }
}

/* Each accumulator is shifted to the front, so that the epilogue is compiled once. */
KILN_GLUE void store_tile(const gemm_data *data, element_locator *locate, const void *product,
                          const work_tile *work, double acc[ACCUMULATORS]) {
  const kiln_index top = work->tile[AXIS_M] * TILE + kiln_thread() / THREADS_SIDE;
  const kiln_index left = work->tile[AXIS_N] * TILE + kiln_thread() % THREADS_SIDE;
  KILN_NO_UNROLL
  for (int i = 0; i < ACCUMULATORS; i++) {
    const kiln_index row = top + i / THREAD_TILE * THREADS_SIDE;
    const kiln_index column = left + i % THREAD_TILE * THREADS_SIDE;
    if (row < data->size[AXIS_M] && column < data->size[AXIS_N])
      finish_element(data, locate, product, row, column, acc[0]);
    KILN_FOR (next, ACCUMULATORS - 1)
      acc[next] = acc[next + 1];
  }
}

#endif
