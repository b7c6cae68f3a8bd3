/* The inner loops of all three ops on the CPU. clang vectorises them across the channels of a row,
 * or along a channel's run. */
#include "batchnorm/cpu/frame.h"

enum { READS_TYPES = false, LANES = KILN_VECTOR_BYTES / sizeof(acc_t) };

#include "batchnorm/element.h"
#include "common/cpu_memory.h"

/* The result is an input exactly or not at all, so iterations are independent. */
#define VECTORISED                                                                                 \
  _Pragma(                                                                                         \
      "clang loop vectorize(assume_safety) vectorize_width(LANES) interleave_count(1) unroll(disable)")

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

typedef struct terms {
  acc_t first, second;
} terms;

static inline terms add_terms(const batchnorm_args *args, summing what, const piece *of, int64_t m,
                              int64_t k, acc_t centre, terms to) {
  const acc_t distance = value_in(args, of, KILN_BN_X, m, k) - centre;
  acc_t values[DATA], weight = distance;
  if (what == GRADIENTS) {
    values_in(args, of, m, k, values);
    weight = fuse(args, values[KILN_BN_DY], values);
  }
  {
    /* So that each lane may keep a sum of its own. */
#pragma clang fp reassociate(on)
    return (terms){to.first + weight, to.second + weight * distance};
  }
}

static inline void sum_rows(const batchnorm_args *args, summing what, piece of, int64_t first,
                            int rows, totals into) {
  VECTORISED
  for (int64_t m = 0; m < of.channels; m++) {
    terms sum = {0};
    KILN_FOR (k, rows)
      sum = add_terms(args, what, &of, m, first + k, ((const acc_t *)into.centre)[m], sum);
    into.first[m] += sum.first, into.second[m] += sum.second;
  }
}

static inline void sum_runs(const batchnorm_args *args, summing what, piece of, totals into) {
  KILN_NO_UNROLL
  for (int64_t m = 0; m < of.channels; m++) {
    const acc_t centre = ((const acc_t *)into.centre)[m];
    terms sum = {0};
    VECTORISED
    for (int64_t k = 0; k < of.length; k++)
      sum = add_terms(args, what, &of, m, k, centre, sum);
    into.first[m] += sum.first, into.second[m] += sum.second;
  }
}

static inline void sum_piece(const batchnorm_args *args, summing what, piece of, totals into) {
  if (VECTOR_DIM_IS_K) {
    sum_runs(args, what, of, into);
  } else if (of.length == PIECE) {
    sum_rows(args, what, of, 0, PIECE, into);
  } else {
    KILN_NO_UNROLL
    for (int64_t k = 0; k < of.length; k++)
      sum_rows(args, what, of, k, 1, into);
  }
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

static void write_piece(const batchnorm_args *restrict args, const piece *given, coefficients by) {
  const piece of = *given;
  const bool frozen = BACKWARD && args->frozen;
  KILN_NO_UNROLL
  for (int64_t outer = 0; outer < (VECTOR_DIM_IS_M ? of.length : of.channels); outer++) {
    const formula of_run = VECTOR_DIM_IS_K ? formula_at(by, outer) : (formula){0};
    VECTORISED
    for (int64_t inner = 0; inner < (VECTOR_DIM_IS_M ? of.channels : of.length); inner++) {
      const int64_t m = VECTOR_DIM_IS_M ? inner : outer, k = VECTOR_DIM_IS_M ? outer : inner;
      acc_t values[DATA];
      values_in(args, &of, m, k, values);
      values[KILN_BN_X] = frozen ? 0 : values[KILN_BN_X];
      const acc_t result = result_of(args, VECTOR_DIM_IS_M ? formula_at(by, m) : of_run, values);
      kiln_store_bits(of.first[KILN_BN_RESULT], size_of(args, KILN_BN_RESULT),
                      offset_in(&of, KILN_BN_RESULT, m, k),
                      KILN_TYPED(kiln_encode, acc_t)(RESULT_TYPE, result));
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
}
