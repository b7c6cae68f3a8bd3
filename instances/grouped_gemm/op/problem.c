/* What grouped_gemm means. It is a GEMM whose batch is its groups. See docs/grouped-gemm.md. */
#include "gemm/op/problem.h"
#include "kiln/check/random.h"

static kiln_status add_indices(kiln_problem *problem, const char *name,
                               const kiln_tensor_desc *desc, const kiln_operand **added) {
  const kiln_operand *indices = *added = &problem->inputs[problem->info.input_count];
  KILN_TRY(kiln_problem_add_input(problem, name, desc));
  KILN_CHECK(indices->type == KILN_I32 && indices->rank == 1,
             "%s is %s of the shape %s, but should be i32 with one axis", name,
             kiln_type_name(indices->type), KILN_SHAPE_OF(indices));
  KILN_CHECK(indices->elements <= INT32_MAX, "%s has %" PRId64 " elements, more than 2^31 - 1",
             name, indices->elements);
  return KILN_OK;
}

/* A kiln_gemm_shaper. */
static kiln_status group(const void *untyped, kiln_problem *problem, kiln_gemm_parts *parts,
                         kiln_operand *product) {
  const kiln_grouped_gemm *desc = untyped;
  const kiln_operand *a = parts->tensors[KILN_GEMM_A], *b = parts->tensors[KILN_GEMM_B];
  KILN_CHECK(a->rank == 2 && b->rank <= 3,
             "a is %s and b is %s, but they should be T x K and G x K x N, or M x T and T x N",
             KILN_SHAPE_OF(a), KILN_SHAPE_OF(b));
  KILN_CHECK(kiln_is_described(&desc->offsets), "grouped_gemm needs offsets, as in offsets=i32:8");
  KILN_TRY(add_indices(problem, "offsets", &desc->offsets, &parts->offsets));
  const int64_t groups = parts->offsets->elements;
  const bool by_rows = b->rank == 3;
  KILN_CHECK(!by_rows || b->shape[0] == groups,
             "b (%s) has %" PRId64 " groups, but offsets has %" PRId64, KILN_SHAPE_OF(b),
             b->shape[0], groups);
  if (kiln_is_described(&desc->rows)) {
    KILN_CHECK(by_rows, "rows is given, but b (%s) has no axis of groups", KILN_SHAPE_OF(b));
    KILN_TRY(add_indices(problem, "rows", &desc->rows, &parts->rows));
  }
  const int64_t grouped = !by_rows      ? a->shape[1]
                          : parts->rows ? parts->rows->elements
                                        : a->shape[0];
  KILN_CHECK(grouped <= INT32_MAX, "T = %" PRId64 " is more than an i32 offset can reach", grouped);
  *product = by_rows ? (kiln_operand){.rank = 2, .shape = {grouped, b->shape[2]}}
                     : (kiln_operand){.rank = 3, .shape = {groups, a->shape[0], b->shape[1]}};
  return KILN_OK;
}

kiln_status kiln_problem_grouped_gemm(const kiln_grouped_gemm *desc, kiln_problem **problem) {
  KILN_NOT_NULL(problem);
  *problem = NULL;
  KILN_NOT_NULL(desc);
  KILN_CHECK_RESERVED(desc, "kiln_grouped_gemm");
  return kiln_gemm_create("grouped_gemm", &desc->gemm, group, problem);
}

static kiln_status parse(kiln_keys *keys, kiln_problem **problem) {
  kiln_gemm_keys taken;
  KILN_TRY(kiln_gemm_take(keys, &taken));
  kiln_grouped_gemm desc = {.gemm = taken.desc};
  KILN_TRY(kiln_take_tensor(keys, "offsets", false, &desc.offsets));
  KILN_TRY(kiln_take_tensor(keys, "rows", false, &desc.rows));
  KILN_TRY(kiln_keys_finish(keys));
  return kiln_problem_grouped_gemm(&desc, problem);
}

/* A group's part of T is from a half to one and a half times the mean. */
static double share_of(uint64_t seed, int64_t group) {
  return 0.5 + (double)(kiln_mix(seed, (uint64_t)group) >> 11) * 0x1p-53;
}

static bool sample(const kiln_problem *problem, int input, uint64_t seed, void *first) {
  const kiln_gemm_form *form = problem->form;
  const kiln_gemm_groups *groups = kiln_gemm_groups_of(form);
  const bool offsets = input == groups->offsets.place;
  if (!offsets && !(groups->rows.name && input == groups->rows.place))
    return false;
  const kiln_operand *tensor = &problem->inputs[input];
  const int64_t sizes[] = {form->m, form->n, form->k}, count = first ? tensor->elements : 0;
  double all = 0, so_far = 0;
  for (int64_t i = 0; offsets && i < count; i++)
    all += share_of(seed, i);
  kiln_random random = {.seed = seed};
  for (int64_t i = 0; i < count; i++) {
    so_far += share_of(seed, i);
    const int64_t rows = groups->source_rows < INT32_MAX ? groups->source_rows : INT32_MAX;
    ((int32_t *)first)[kiln_element_offset(tensor, i)] =
        offsets ? (int32_t)(so_far / all * (double)sizes[groups->axis])
                : (int32_t)kiln_random_between(&random, 0, rows > 0 ? rows - 1 : 0);
  }
  return true;
}

/* A pass after the main one would write the rows past the last offset. */
static kiln_split split(const kiln_problem *problem) {
  kiln_split whole = kiln_gemm_split(problem);
  if (problem->outputs[0].rank == 2)
    whole.result = -1, whole.sum_type = KILN_NO_TYPE, whole.column_major = 1U << KILN_GEMM_B;
  return whole;
}

const kiln_op grouped_gemm_op = {
    .parse = parse, .sample = sample, .split = split, .takes_narrow_types = true};
