/* y[i] = x[indices[i]]: an op with an index tensor, and a name that starts as one of Kiln's does.
 */
#include "gemm_take/op/form.h"
#include "kiln/op.h"

static kiln_status build(kiln_problem *problem, int64_t size, int64_t count) {
  KILN_TRY(kiln_problem_add_input(problem, "x", &(kiln_tensor_desc){KILN_F32, 1, .shape = &size}));
  KILN_TRY(kiln_problem_add_input(problem, "indices",
                                  &(kiln_tensor_desc){KILN_I64, 1, .shape = &count}));
  const kiln_operand y = {.type = KILN_F32, .rank = 1, .shape = {count}, .strides = {1}};
  *(take_form *)problem->form = (take_form){.size = size, .count = count};
  return kiln_problem_add_output(problem, "y", &(kiln_tensor_desc){0}, &y);
}

static kiln_status parse(kiln_keys *keys, kiln_problem **result) {
  kiln_tensor_desc x = {0}, indices = {0}, y = {0};
  KILN_TRY(kiln_take_tensor(keys, "x", false, &x));
  KILN_TRY(kiln_take_tensor(keys, "indices", false, &indices));
  KILN_TRY(kiln_take_tensor(keys, "y", true, &y));
  KILN_TRY(kiln_keys_finish(keys));
  KILN_CHECK(x.rank == 1 && indices.rank == 1, "x and indices have one axis each");
  kiln_problem *problem = NULL;
  KILN_TRY(kiln_problem_new("gemm_take", NULL, sizeof(take_form), &problem));
  return kiln_problem_finish(problem, build(problem, x.shape[0], indices.shape[0]), result);
}

static bool sample(const kiln_problem *problem, int input, uint64_t seed, void *first) {
  const take_form *form = problem->form;
  for (int64_t i = 0; input == 1 && first && i < form->count; i++)
    ((int64_t *)first)[i] = (int64_t)((seed + 7 * (uint64_t)i) % (uint64_t)form->size);
  return input == 1;
}

const kiln_op gemm_take_op = {.parse = parse, .sample = sample};
