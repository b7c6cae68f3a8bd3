/* Finds an element's group, and then asks GEMM's reference. */
#include "gemm/check/reference.h"

enum { A, B, OFFSETS };

static bool is_by_rows(const kiln_case *on) {
  return on->info->inputs[B]->rank == 3;
}

static int64_t index_at(const kiln_case *on, int input, int64_t i) {
  return (int64_t)kiln_input_value(on, input, i * on->info->inputs[input]->strides[0]);
}

/* The first group that ends past a row, or the number of groups. */
static int64_t group_of(const kiln_case *on, int64_t row) {
  int64_t group = 0;
  while (group < on->info->inputs[OFFSETS]->elements && index_at(on, OFFSETS, group) <= row)
    group++;
  return group;
}

/* Where so many groups end. */
static int64_t end_of(const kiln_case *on, int64_t groups) {
  int64_t end = 0;
  for (int64_t group = 0; group < groups; group++)
    end = index_at(on, OFFSETS, group) > end ? index_at(on, OFFSETS, group) : end;
  return end < on->info->inputs[A]->shape[1] ? end : on->info->inputs[A]->shape[1];
}

static bool is_left(const kiln_case *on, const void *prepared, int output, const int64_t *coord) {
  (void)prepared, (void)output;
  return is_by_rows(on) && group_of(on, coord[0]) == on->info->inputs[OFFSETS]->elements;
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  (void)output;
  if (!is_by_rows(on))
    return gemm_expect_at(on, prepared,
                          &(product_place){3,
                                           {coord[0], coord[1], coord[2]},
                                           coord[1],
                                           end_of(on, coord[0]),
                                           end_of(on, coord[0] + 1)});
  const int64_t *a_shape = on->info->inputs[A]->shape;
  const int rows = kiln_input_named(on, "rows");
  const int64_t row = rows < 0 ? coord[0] : index_at(on, rows, coord[0]);
  return gemm_expect_at(on, prepared,
                        &(product_place){3,
                                         {group_of(on, coord[0]), coord[0], coord[1]},
                                         row,
                                         0,
                                         row >= 0 && row < a_shape[0] ? a_shape[1] : 0});
}

/* With integers, every third group gives its part to the next. */
static void complete(const kiln_case *on) {
  const kiln_operand *offsets = on->info->inputs[OFFSETS];
  if (on->kind != KILN_DATA_INTEGERS || on->given >> OFFSETS & 1)
    return;
  for (int64_t group = 0; group + 1 < offsets->elements; group += 3)
    kiln_set_input(on, OFFSETS, group * offsets->strides[0],
                   group == 0 ? 0 : (double)index_at(on, OFFSETS, group - 1));
}

/* For the gradient, a group's mean. */
static int64_t terms(const kiln_case *on) {
  const int64_t k = on->info->inputs[A]->shape[1], groups = on->info->inputs[OFFSETS]->elements;
  return is_by_rows(on) || groups == 0 ? k : (k + groups - 1) / groups;
}

const kiln_reference grouped_gemm_reference = {.prepare = gemm_prepare,
                                               .expect = expect,
                                               .complete = complete,
                                               .terms = terms,
                                               .reduces = true,
                                               .multiplies = true,
                                               .is_left = is_left};
