/* Stores a wave's 16 rows of accumulators, straight from the registers. */
#ifndef KILN_ATTENTION_GPU_RESULTS_H
#define KILN_ATTENTION_GPU_RESULTS_H

#include "attention/gpu/logits.h"

/* A predicated store. A branch would keep NVIDIA's assembler from overlapping the work around it.
 */
static inline void store_if(bool valid, void *to, int bytes, kiln_vector words) {
#ifdef __NVPTX__
  /* NOLINTBEGIN(bugprone-branch-clone): it cannot tell two asm statements apart */
  if (bytes == 16)
    __asm__ volatile(
        "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.v4.b32 [%1], {%2, %3, %4, %5}; }" ::"r"(
            (int)valid),
        "l"((__gpu_global void *)to), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]));
  else
    __asm__ volatile(
        "{ .reg .pred p; setp.ne.b32 p, %0, 0; @p st.global.b32 [%1], %2; }" ::"r"((int)valid),
        "l"((__gpu_global void *)to), "r"(words[0]));
  /* NOLINTEND(bugprone-branch-clone) */
#else
  if (valid)
    kiln_vector_store(to, bytes, words);
#endif
}

/* Four lanes have a word of each of four vectors. Afterwards each has one whole vector. */
static inline kiln_vector transpose_among_four(kiln_vector words) {
  KILN_FOR (level, 2) {
    const int bit = 1 << level;
    const bool upper = kiln_lane() & bit;
    KILN_FOR (low, 4) {
      if (low & bit)
        continue;
      const uint32_t got = kiln_shuffle_xor(upper ? words[low] : words[low | bit], bit);
      words[low] = upper ? got : words[low];
      words[low | bit] = upper ? words[low | bit] : got;
    }
  }
  return words;
}

/* One row of 16-bit results, from NVIDIA's layout, 16 bytes at a time. */
KILN_GLUE void store_by_vectors(type_t *to, int dim, const float *acc, int width, int slot,
                                float weight) {
  const int own = kiln_lane() % 4 * 8, left = (int)kiln_opaque((uint32_t)(dim - own));
  KILN_FOR (group, (width + 31) / 32) {
    kiln_vector words = {0};
    KILN_FOR (j, 4) {
      const int i = 16 * group + 4 * j + 2 * slot;
      if (i < KILN_B2B_COUNT(width))
        words[j] = kiln_encode_f32x2(TYPE, acc[i] * weight, acc[i + 1] * weight);
    }
    words = transpose_among_four(words);
    store_if(32 * group < left, to + own + 32 * group, 16, words);
  }
}

KILN_GLUE void store_by_runs(kiln_type type, char *to, int dim, const float *acc, int width,
                             int slot, float weight) {
  const int left = (int)kiln_opaque((uint32_t)(dim - kiln_b2b_lane_column()));
  to += kiln_b2b_lane_column() * kiln_type_size(type);
  KILN_FOR (run, KILN_B2B_COUNT(width) / KILN_B2B_RUN) {
    const int i = run * KILN_B2B_RUN, column = kiln_b2b_column(i);
    float values[KILN_B2B_RUN];
    KILN_FOR (j, KILN_B2B_RUN)
      values[j] = acc[i + j] * weight;
    if (kiln_b2b_slot(i) == slot && column < left)
      kiln_store_values(type, to + column * kiln_type_size(type), values, KILN_B2B_RUN);
  }
}

/* The lane's rows, each times a weight, into the pass's result `which`. The accumulators cover
 * `width` columns, of which the result has `dim`. */
KILN_GLUE void store_rows(const attention_args *args, int by, int which, const work *w,
                          const row own[ROWS], int dim, const float *acc, int width,
                          const float weights[ROWS]) {
  const attention_tensor *result = &args->pass[by].result[which];
  int64_t offsets[ROWS];
  int dims[ROWS];
  KILN_FOR (slot, ROWS) {
    offsets[slot] = result_offset(args, by, which, w, own[slot]);
    dims[slot] = own[slot].has_result ? dim : 0;
  }
  if (__builtin_expect(result->type == KILN_F32, 0)) {
    KILN_FOR (slot, ROWS)
      store_by_runs(KILN_F32, (char *)((float *)result->data + offsets[slot]), dims[slot], acc,
                    width, slot, weights[slot]);
    return;
  }
  KILN_FOR (slot, ROWS) {
    type_t *to = (type_t *)result->data + offsets[slot];
    if (KILN_B2B_TRANSPOSED)
      store_by_runs(TYPE, (char *)to, dims[slot], acc, width, slot, weights[slot]);
    else
      store_by_vectors(to, dims[slot], acc, width, slot, weights[slot]);
  }
}

#endif
