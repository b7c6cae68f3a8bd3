/* GEMM in float64. docs/verification.md derives the bound. */
#include "gemm/check/reference.h"

#include <string.h>

#include "gemm/check/scaled.h"
#include "kiln/check/values.h"

enum { A, B };

/* An operand, with each of its rows along K contiguous: a's rows, or b's columns. */
typedef struct operand {
  const kiln_operand *tensor;
  int64_t rows;
  size_t at; /* in `values`, in bytes */
  bool wide; /* doubles, since floats would not hold it */
  bool integers;
} operand;

typedef struct prepared_gemm {
  operand operands[2];
  int64_t k;
  tally empty;
  scaled_operands scaled;
  int c, first_fused; /* inputs' places. Without a c, that is -1 */
  bool adds;
  _Alignas(double) unsigned char values[];
} prepared_gemm;

static int64_t k_of(const kiln_case *on) {
  const kiln_operand *a = on->info->inputs[A];
  return a->shape[a->rank - 1];
}

static int64_t row_offset(const kiln_operand *tensor, int side, int64_t row) {
  const int axis = tensor->rank - (side == A ? 2 : 1);
  int64_t offset = row % tensor->shape[axis] * tensor->strides[axis];
  row /= tensor->shape[axis];
  for (int i = tensor->rank - 3; i >= 0; row /= tensor->shape[i--])
    offset += row % tensor->shape[i] * tensor->strides[i];
  return offset;
}

/* In squares, since either axis may be the contiguous one. */
static void gather(const kiln_case *on, prepared_gemm *gemm, int side) {
  enum { SIDE = 64 };
  operand *to = &gemm->operands[side];
  const int64_t k_stride = to->tensor->strides[to->tensor->rank - (side == A ? 1 : 2)];
  const int64_t across = (gemm->k + SIDE - 1) / SIDE, down = (to->rows + SIDE - 1) / SIDE;
  bool integers = true;
#pragma omp parallel for reduction(& : integers) if (to->rows * gemm->k > 1 << 14)
  for (int64_t square = 0; square < across * down; square++) {
    const int64_t top = square / across * SIDE, left = square % across * SIDE;
    for (int64_t row = top; row < top + SIDE && row < to->rows; row++) {
      const int64_t offset = row_offset(to->tensor, side, row);
      for (int64_t k = left; k < left + SIDE && k < gemm->k; k++) {
        const double value = kiln_input_value(on, side, offset + k * k_stride);
        kiln_write_value(to->wide ? KILN_F64 : KILN_F32, gemm->values + to->at, row * gemm->k + k,
                         value);
        integers &= value == rint(value);
      }
    }
  }
  to->integers = integers;
}

void *gemm_prepare(const kiln_case *on) {
  const kiln_problem_info *info = on->info;
  prepared_gemm head = {.k = k_of(on),
                        .empty = tally_for(on),
                        .scaled = scaled_operands_of(on),
                        .c = kiln_input_named(on, "c"),
                        .adds = kiln_problem_option(on->problem, "store") != NULL};
  head.first_fused = info->input_count - head.adds;
  while (strchr(info->inputs[head.first_fused - 1]->name, '.'))
    head.first_fused--;
  size_t bytes = 0;
  for (int side = A; side <= B; side++) {
    const kiln_operand *tensor = info->inputs[side];
    const bool wide = !kiln_type_holds(KILN_F32, tensor->type);
    head.operands[side] =
        (operand){tensor, head.k ? tensor->elements / head.k : 0, bytes, wide, true};
    bytes += (size_t)(wide ? tensor->elements : (tensor->elements + 1) / 2) * sizeof(double);
  }
  prepared_gemm *gemm = kiln_allocate(1, sizeof *gemm + bytes);
  memcpy(gemm, &head, sizeof head);
  gather(on, gemm, A);
  gather(on, gemm, B);
  return gemm;
}

static const void *row_at(const prepared_gemm *gemm, int side, int rank, const int64_t *coord) {
  const operand *from = &gemm->operands[side];
  const kiln_operand *tensor = from->tensor;
  int64_t row = 0;
  for (int i = 0; i < tensor->rank - 2; i++)
    row = row * tensor->shape[i] + (tensor->shape[i] > 1 ? coord[rank - tensor->rank + i] : 0);
  const int back = side == A ? 2 : 1;
  row = row * tensor->shape[tensor->rank - back] + coord[rank - back];
  return gemm->values + from->at + (size_t)(row * gemm->k) * (from->wide ? 8 : 4);
}

static double value_of(const operand *from, const void *row, int64_t k) {
  return from->wide ? ((const double *)row)[k] : ((const float *)row)[k];
}

static kiln_bounded dot(const kiln_case *on, const prepared_gemm *gemm, kiln_type sum_type,
                        const product_place *at) {
  if (at->first_k == at->end_k)
    return kiln_known(0);
  const operand *of_a = &gemm->operands[A], *of_b = &gemm->operands[B];
  int64_t in_a[KILN_MAX_RANK];
  memcpy(in_a, at->coord, sizeof in_a);
  in_a[at->rank - 2] = at->a_row;
  const void *a = row_at(gemm, A, at->rank, in_a), *b = row_at(gemm, B, at->rank, at->coord);
  tally sum = gemm->empty;
  sum.fractions = !of_a->integers || !of_b->integers;
  if (!gemm->scaled.any) {
    for (int64_t k = at->first_k; k < at->end_k; k++)
      add_product(&sum, value_of(of_a, a, k), value_of(of_b, b, k));
    return estimate_sum(&sum, sum_type);
  }
  scaled_tally scaled = start_scaled(on, &gemm->scaled, sum, at->rank, in_a);
  for (int64_t k = at->first_k; k < at->end_k; k++)
    add_scaled_product(&scaled, k, (double[]){value_of(of_a, a, k), value_of(of_b, b, k)});
  return estimate_scaled(&scaled, sum_type);
}

static kiln_bounded scaled(const kiln_case *on, int scalar, kiln_bounded of) {
  const kiln_type compute = on->info->compute;
  const double by =
      kiln_round_to_type(compute == KILN_F32 ? KILN_F32 : KILN_F64, on->info->scalars[scalar]);
  return after_step((kiln_bounded){by * of.value, of.error == 0 ? 0 : fabs(by) * of.error},
                    compute);
}

kiln_range gemm_expect_at(const kiln_case *on, const void *prepared, const product_place *at) {
  const prepared_gemm *gemm = prepared;
  const kiln_problem_info *info = on->info;
  const int64_t *coord = at->coord;
  const int rank = at->rank;
  const bool integers = kiln_type_is_integer(info->inputs[A]->type) &&
                        kiln_type_is_integer(info->inputs[B]->type) && !gemm->scaled.any;
  const kiln_type sum_type = info->compute == KILN_F32 && !integers ? KILN_F32 : KILN_F64;
  kiln_bounded value = scaled(on, 0, after_step(dot(on, gemm, sum_type, at), info->compute));
  if (gemm->c >= 0 && info->scalars[1] != 0) {
    const kiln_bounded c =
        after_step(kiln_known(kiln_broadcast_value(on, gemm->c, rank, coord)), info->compute);
    value = after_step(kiln_plus(value, scaled(on, 1, c)), info->compute);
  }

  const kiln_range result =
      after_epilogue(on, value, gemm->first_fused, info->input_count - gemm->adds, rank, coord);
  if (!gemm->adds)
    return result;
  const kiln_bounded old = kiln_known(kiln_broadcast_value(on, info->input_count - 1, rank, coord));
  return allowed(after_step(kiln_plus(after_step(old, info->compute), kiln_estimate_of(result)),
                            info->compute));
}

static kiln_range expect(const kiln_case *on, const void *prepared, int output,
                         const int64_t *coord) {
  product_place at = {.rank = on->info->outputs[output]->rank, .end_k = k_of(on)};
  memcpy(at.coord, coord, (size_t)at.rank * sizeof *coord);
  at.a_row = coord[at.rank - 2];
  return gemm_expect_at(on, prepared, &at);
}

static void complete(const kiln_case *on) {
  make_long_sums_exact(on, k_of(on));
}

const kiln_reference gemm_reference = {.prepare = gemm_prepare,
                                       .expect = expect,
                                       .complete = complete,
                                       .terms = k_of,
                                       .reduces = true,
                                       .multiplies = true};
