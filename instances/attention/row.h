/* The arithmetic of one row of scores, in an instance's `compute` type, for GPUs and the CPU. */
#ifndef KILN_ATTENTION_ROW_H
#define KILN_ATTENTION_ROW_H

#include "attention/sequence.h"
#include "kiln/kernel/convert.h"
#include "kiln/kernel/math.h"

#define HIDDEN (-(compute_t)__builtin_inff())

#define IN_COMPUTE(name) _Generic((compute_t)0, float: kiln_##name##_f32, double: kiln_##name##_f64)

/* 2^x, which may be 0 where it is subnormal. A GPU has it as one instruction. On the CPU, the
 * exponents at these two bounds are those of 0 and of infinity. */
static inline float power_of_two(float x) {
  const float above = !KILN_ON_GPU && x < -127 ? -127 : x;
  return kiln_exp2_normal(!KILN_ON_GPU && above > 128 ? 128 : above);
}

static inline compute_t exponential(compute_t x) {
  return COMPUTE == KILN_F32 ? power_of_two((float)x * KILN_LOG2_E) : (compute_t)kiln_exp_f64(x);
}

/* It passes over a NaN, which reaches the results through the sum instead. */
static inline compute_t larger(compute_t a, compute_t b) {
  return KILN_ON_GPU ? __builtin_elementwise_max(a, b) : b > a ? b : a;
}

/* What to subtract from a row's logits. While all are hidden, their maximum would make them NaN. */
static inline compute_t shift_for(compute_t largest) {
  return largest == HIDDEN ? 0 : largest;
}

/* A row that saw nothing has an lse of -infinity, and yet probabilities of 0. */
static inline compute_t negated(compute_t lse) {
  return lse == HIDDEN ? HIDDEN : -lse;
}

/* clang-format off */
#define LOAD_IF_FLOAT(constant, v, name, kind, width, ...)                                         \
  KILN_IF_WIDE_FLOAT(kind, width, case constant: return IN_COMPUTE(load)(constant, tensor->data, at);)
#define STORE_IF_FLOAT(constant, v, name, kind, width, ...)                                        \
  KILN_IF_WIDE_FLOAT(kind, width, case constant: IN_COMPUTE(store)(constant, tensor->data, at, value); return;)
/* clang-format on */

/* The tensor is of a float type. */
static inline compute_t load_element(const attention_tensor *tensor, int64_t at) {
  switch (tensor->type) {
    KILN_TYPE_TABLE(LOAD_IF_FLOAT)
  default:
    __builtin_unreachable();
  }
}

static inline void store_element(const attention_tensor *tensor, int64_t at, compute_t value) {
  switch (tensor->type) {
    KILN_TYPE_TABLE(STORE_IF_FLOAT)
  default:
    __builtin_unreachable();
  }
}

static inline compute_t sink_of(const attention_form *form, int head) {
  const attention_tensor *sinks = &form->tensor[SINKS];
  return has(form, SINKS) ? load_element(sinks, offset_of(sinks, 0, head, 0)) : HIDDEN;
}

/* A row's largest logit, and the sum of exponentials that are taken relative to it. Its
 * accumulators count `kept` times. */
typedef struct row_total {
  compute_t largest, sum, kept;
} row_total;

static inline row_total with_sink(row_total row, compute_t sink) {
  const compute_t largest = larger(row.largest, sink), shift = shift_for(largest);
  const compute_t kept = exponential(row.largest - shift);
  return (row_total){largest, row.sum * kept + exponential(sink - shift), kept};
}

typedef struct row_end {
  compute_t weight; /* turns the accumulators into o */
  compute_t lse;
} row_end;

static inline row_end end_row(compute_t largest, compute_t sum, compute_t sink) {
  row_total row = {largest, sum, 1};
  if (sink != HIDDEN)
    row = with_sink(row, sink);
  return (row_end){row.sum == 0 ? 0 : row.kept / row.sum, row.largest + IN_COMPUTE(log)(row.sum)};
}

#endif
