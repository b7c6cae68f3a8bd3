/* What the self-test offers an algorithm that it does not know, such as a pack's. */
#include "kiln/op.h"
#include "selftest/suite.h"
#include "support/test.h"

/* As the plainest algorithm would take it: no optional input, and packed in one type. */
static bool is_plain_and_odd(const kiln_problem_info *problem, kiln_type type, int inputs) {
  const kiln_operand *first = problem->inputs[0];
  bool plain = problem->input_count == inputs && problem->outputs[0]->type == type &&
               first->type == type && first->span == first->elements && first->offset == 0;
  for (int axis = 0; axis < first->rank; axis++)
    plain &= first->shape[axis] % 2 == 1;
  return plain && first->elements > 64;
}

static void check_offered(const char *op, int inputs, bool scaled) {
  kiln_instance unknown = {
      .info = {
          .name = "mine", .op = op, .algorithm = "mine", .function = "copy", .parameters = ""}};
  CHECK_OK(kiln_function_find("fn", "copy", &unknown.function));
  kiln_suite made;
  CHECK_SUCCEEDS(suite_make(&unknown, KILN_SUITE_FULL, 0, &made));
  for (kiln_type type = KILN_F64; type <= KILN_BF16; type++) {
    int found = 0;
    for (int i = 0; i < made.count; i++) {
      kiln_problem *problem = problem_of("%s", made.problems[i].line);
      const kiln_problem_info *info = kiln_problem_describe(problem);
      found += is_plain_and_odd(info, type, inputs) && (!scaled || info->scalars[0] != 1);
      kiln_problem_destroy(problem);
    }
    CHECK_THAT(found > 0, "%s gets no plain problem of odd sizes in %s", op, kiln_type_name(type));
  }
  suite_free(&made);
}

TEST(each_type_has_a_plain_problem_with_tails) {
  check_offered("elementwise", 1, false);
  check_offered("batchnorm_fwd", 3, false);
  check_offered("batchnorm_infer", 5, false);
  check_offered("batchnorm_bwd", 5, false);
  check_offered("gemm", 2, true);
  check_offered("conv_fwd", 2, false);
  check_offered("conv_bwd_data", 2, false);
  check_offered("conv_bwd_weight", 2, false);
}
