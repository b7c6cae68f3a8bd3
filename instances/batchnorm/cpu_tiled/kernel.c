/* The inner loops of all three ops on the CPU. clang vectorises them across the channels of a row,
 * or along a channel's run. */
#include "batchnorm/cpu/frame.h"
#include "batchnorm/element.h"
#include "kiln/kernel/cpu_memory.h"

enum { LANES = KILN_VECTOR_BYTES / sizeof(acc_t) };
/* Along M: the rows and the channels that are summed at once, and the elements fetched ahead. */
enum { ROWS = 8, STRIP = 32, AHEAD = 1024 };
/* Along K: the values summed in acc_t before they go to the f64 totals. Like terms round the same
 * way, so a lane adds at most 64. Sanitizers leave the loop with one lane. */
enum { STRETCH = 64 * (__has_feature(address_sanitizer) ? 1 : LANES) };

static inline int64_t offset_in(const piece *of, int role, int64_t m, int64_t k) {
  return VECTOR_DIM_IS_M ? k * of->pitch[role] + m : m * of->pitch[role] + k;
}

static inline acc_t value_in(const batchnorm_args *args, const piece *of, int role, int64_t m,
                             int64_t k) {
  return decode(args, role,
                kiln_load_bits(of->first[role], size_of(args, role), offset_in(of, role, m, k)));
}

static inline void values_in(const batchnorm_args *args, const piece *of, int64_t m, int64_t k,
                             acc_t values[DATA]) {
  EACH_DATA (t)
    if (t != KILN_BN_RESULT)
      values[t] = value_in(args, of, t, m, k);
}

typedef enum summing { SQUARES, GRADIENTS } summing;

static inline void add_terms(const batchnorm_args *args, summing what, const piece *of, int64_t m,
                             int64_t k, acc_t centre, acc_t *first, acc_t *second) {
  const acc_t distance = value_in(args, of, KILN_BN_X, m, k) - centre;
  acc_t values[DATA], weight = distance;
  if (what == GRADIENTS) {
    values_in(args, of, m, k, values);
    weight = fuse(args, values[KILN_BN_DY], values);
  }
  {
    /* So that each lane may keep a sum of its own. */
#pragma clang fp reassociate(on)
    *first += weight, *second += weight * distance;
  }
}

/* Asks for so many elements of each input from (m, k) on. They need not exist. */
static inline void prefetch(const batchnorm_args *args, summing what, const piece *of, int64_t m,
                            int64_t k, int elements) {
  EACH_DATA (t)
    if (t == KILN_BN_X || (what == GRADIENTS && t != KILN_BN_RESULT))
      KILN_FOR (line, (elements * size_of(args, t) + KILN_CACHE_LINE - 1) / KILN_CACHE_LINE)
        kiln_prefetch(of->first[t],
                      offset_in(of, t, m, k) * size_of(args, t) + line * KILN_CACHE_LINE);
}

/* Taking several rows at once saves loading the totals, but hides the order from the prefetcher. */
static inline void sum_rows(const batchnorm_args *args, summing what, piece of, int64_t row,
                            int rows, totals into) {
  const int64_t ahead = kiln_max(ROWS, AHEAD / of.channels);
  KILN_NO_UNROLL
  for (int64_t start = 0; start < of.channels; start += STRIP) {
    KILN_FOR (k, rows)
      prefetch(args, what, &of, start, row + k + ahead, STRIP);
    KILN_VECTORISE_BY(LANES)
    for (int64_t m = start; m < kiln_min(start + STRIP, of.channels); m++) {
      acc_t first = 0, second = 0;
      KILN_FOR (k, rows)
        add_terms(args, what, &of, m, row + k, ((const acc_t *)into.centre)[m], &first, &second);
      into.first[m] += first, into.second[m] += second;
    }
  }
}

static inline void sum_runs(const batchnorm_args *args, summing what, piece of, int64_t begin,
                            int64_t end, totals into) {
  KILN_NO_UNROLL
  for (int64_t m = 0; m < of.channels; m++) {
    const acc_t centre = ((const acc_t *)into.centre)[m];
    acc_t first = 0, second = 0;
    KILN_VECTORISE_BY(LANES)
    for (int64_t k = begin; k < end; k++)
      add_terms(args, what, &of, m, k, centre, &first, &second);
    into.first[m] += first, into.second[m] += second;
  }
}

static inline void sum_piece(const batchnorm_args *args, summing what, piece of, totals into) {
  if (VECTOR_DIM_IS_K) {
    /* No piece is longer than PIECE. Saying so folds the loop away where one stretch holds it. */
    KILN_NO_UNROLL
    for (int64_t start = 0; start < PIECE && start < of.length; start += STRETCH)
      sum_runs(args, what, of, start, kiln_min(start + STRETCH, of.length), into);
    return;
  }
  int64_t row = 0;
  KILN_NO_UNROLL
  for (; row + ROWS <= of.length; row += ROWS)
    sum_rows(args, what, of, row, ROWS, into);
  KILN_NO_UNROLL
  for (; row < of.length; row++)
    sum_rows(args, what, of, row, 1, into);
}

static inline void sum_squares(const batchnorm_args *restrict args, const piece *of, totals into) {
  sum_piece(args, SQUARES, *of, into);
}

static inline void sum_gradients(const batchnorm_args *restrict args, const piece *of,
                                 totals into) {
  sum_piece(args, GRADIENTS, *of, into);
}

static inline formula formula_at(coefficients by, int64_t m) {
  return (formula){((const acc_t *)by.mean)[m], ((const acc_t *)by.slope)[m],
                   ((const acc_t *)by.gain)[m], ((const acc_t *)by.bias)[m]};
}

/* Part of a row along M, or of a channel's run along K. The result is an input exactly or not at
 * all, so iterations are independent. */
static inline void write_part(const batchnorm_args *args, const piece *of, coefficients by,
                              int64_t outer, int64_t start, int64_t count, void *to) {
  const bool frozen = BACKWARD && args->frozen;
  const formula of_run = VECTOR_DIM_IS_K ? formula_at(by, outer) : (formula){0};
  KILN_VECTORISE_BY(LANES)
  for (int64_t i = 0; i < count; i++) {
    acc_t values[DATA];
    values_in(args, of, VECTOR_DIM_IS_M ? start + i : outer, VECTOR_DIM_IS_M ? outer : start + i,
              values);
    values[KILN_BN_X] = frozen ? 0 : values[KILN_BN_X];
    const acc_t result =
        result_of(args, VECTOR_DIM_IS_M ? formula_at(by, start + i) : of_run, values);
    kiln_store_bits(to, size_of(args, KILN_BN_RESULT), i,
                    KILN_TYPED(kiln_encode, acc_t)(RESULT_TYPE, result));
  }
}

static void write_piece(const batchnorm_args *restrict args, const piece *given, coefficients by) {
  enum { VECTORS = KILN_CACHE_LINE / KILN_VECTOR_BYTES };
  const piece of = *given;
  const int size = size_of(args, KILN_BN_RESULT);
  const int64_t length = VECTOR_DIM_IS_M ? of.channels : of.length;
  KILN_NO_UNROLL
  for (int64_t outer = 0; outer < (VECTOR_DIM_IS_M ? of.length : of.channels); outer++) {
    char *const to = of.first[KILN_BN_RESULT] + outer * of.pitch[KILN_BN_RESULT] * size;
    if (!BYPASS_CACHE)
      write_part(args, &of, by, outer, 0, length, to);
    KILN_NO_UNROLL
    for (int64_t start = 0; BYPASS_CACHE && start < length; start += KILN_CACHE_LINE / size) {
      kiln_simd results[VECTORS];
      write_part(args, &of, by, outer, start, KILN_CACHE_LINE / size, results);
      KILN_FOR (v, VECTORS)
        __builtin_nontemporal_store(results[v], (kiln_simd *)(to + start * size) + v);
    }
  }
}

KILN_CPU_KERNEL(run, batchnorm_args) {
  static const inner_loops loops = {.sum_squares = INFERENCE ? NULL : sum_squares,
                                    .sum_gradients = BACKWARD ? sum_gradients : NULL,
                                    .write = write_piece,
                                    .piece = PIECE,
                                    .along_m = VECTOR_DIM_IS_M,
                                    .backward = BACKWARD,
                                    .in_f32 = ACC_TYPE == KILN_F32,
                                    .staged = GENERAL};
  KILN_FRAME(batchnorm_run)(args, &loops, team);
  if (BYPASS_CACHE)
    kiln_stream_fence();
}
