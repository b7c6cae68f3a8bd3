/* Both questions ask whether a sum of stride * count can land in a range, with each count bounded.
 * From the largest stride down, real layouts leave one or two counts to try at each level. */
#include "problem/overlap.h"

enum { MOST_TERMS = 2 * KILN_MAX_RANK, SEARCH_BUDGET = 20000 };

typedef struct sum {
  int terms;
  int64_t stride[MOST_TERMS], most[MOST_TERMS]; /* by falling stride; counts run from 0 */
} sum;

static void add_term(sum *to, int64_t stride, int64_t most) {
  if (stride == 0 || most <= 0)
    return;
  int at = 0;
  while (at < to->terms && to->stride[at] > stride)
    at++;
  if (at < to->terms && to->stride[at] == stride) {
    to->most[at] += most;
    return;
  }
  for (int i = to->terms++; i > at; i--) {
    to->stride[i] = to->stride[i - 1];
    to->most[i] = to->most[i - 1];
  }
  to->stride[at] = stride;
  to->most[at] = most;
}

/* NOLINTNEXTLINE(misc-no-recursion): one level for each term */
static bool reaches(const sum *terms, int first, int64_t low, int64_t high, int *budget) {
  if (high < 0 || first == terms->terms)
    return low <= 0 && high >= 0;
  int64_t rest = 0;
  for (int i = first + 1; i < terms->terms; i++)
    rest += terms->stride[i] * terms->most[i];
  const int64_t stride = terms->stride[first];
  int64_t count = low > rest ? (low - rest + stride - 1) / stride : 0;
  for (; count <= terms->most[first] && count * stride <= high; count++)
    if (--*budget < 0 ||
        reaches(terms, first + 1, low - count * stride, high - count * stride, budget))
      return true;
  return false;
}

bool kiln_overlaps_itself(const kiln_operand *tensor) {
  /* Two coordinates first differ at some axis: there by 1 or more, and after it by anything. */
  for (int first = 0; first < tensor->rank && tensor->elements > 0; first++) {
    if (tensor->shape[first] == 1)
      continue;
    sum differences = {0};
    int64_t target = -tensor->strides[first];
    add_term(&differences, tensor->strides[first], tensor->shape[first] - 2);
    for (int i = first + 1; i < tensor->rank; i++) {
      add_term(&differences, tensor->strides[i], 2 * (tensor->shape[i] - 1));
      target += tensor->strides[i] * (tensor->shape[i] - 1);
    }
    int budget = SEARCH_BUDGET;
    if (reaches(&differences, 0, target, target, &budget))
      return true;
  }
  return false;
}

bool kiln_overlap(const kiln_operand *a, const void *at_a, const kiln_operand *b,
                  const void *at_b) {
  const int64_t bytes = (int64_t)((uintptr_t)at_b - (uintptr_t)at_a);
  if (a->span == 0 || b->span == 0 || bytes >= kiln_type_bytes(a->type, a->span) ||
      bytes <= -kiln_type_bytes(b->type, b->span))
    return false;
  /* Everything from here on counts half bytes. */
  const int64_t size_a = kiln_type_bits(a->type) / 4, size_b = kiln_type_bits(b->type) / 4,
                gap = 2 * bytes;
  /* Counting b's coordinates back from its last element makes every term positive. */
  sum both = {0};
  for (int i = 0; i < a->rank; i++)
    add_term(&both, a->shape[i] > 1 ? a->strides[i] * size_a : 0, a->shape[i] - 1);
  for (int i = 0; i < b->rank; i++)
    add_term(&both, b->shape[i] > 1 ? b->strides[i] * size_b : 0, b->shape[i] - 1);
  const int64_t last_b = gap + (b->span - 1) * size_b;
  int budget = SEARCH_BUDGET;
  return reaches(&both, 0, last_b - (size_a - 1), last_b + (size_b - 1), &budget);
}
