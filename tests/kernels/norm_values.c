/* Layer, RMS and group norm on chosen data, by every instance that supports each problem. */
#include <stdlib.h>

#include "kernels/patterns.h"

TEST(squares_are_not_taken_in_16_bits) {
  CHECK_VALUES("rmsnorm_fwd x=f16:1x2", 6e-4, {"x", {{300, 1}, {400, 1}}},
               {"y", {{0.8485, 1}, {1.1314, 1}}});
  CHECK_VALUES("rmsnorm_fwd x=f16:3x64", 6e-4, {"x", {{300, 1}, {400, 1}}},
               {"y", {{0.8485, 1}, {1.1314, 1}}});
}

static void check_many_rows(int rows) {
  CHECK_VALUES(kiln_format("layernorm_fwd x=f32:%dx3", rows).text, 1e-4,
               {"x", {{0, 1}, {1, 1}, {2, 1}}}, {"y", {{-1.2247, 1}, {0, 1}, {1.2247, 1}}});
}

/* ctest next: builds=release */
TEST(rows_past_16_bits) {
  check_many_rows((1 << 16) + 1);
}

/* ctest next: builds=release on=cpu,gpu labels=slow */
TEST(rows_past_23_bits) {
  check_many_rows((1 << 23) + 1);
}

TEST(dbias_has_both_normalised_axes) {
  const int rows = is_sanitized() ? 700 : 70000;
  CHECK_VALUES(kiln_format("layernorm_bwd x=f32:%dx2x3 scale=f32:2x3 reduce=1,2", rows).text, 0,
               {"dy", {{1, 1}}}, {"dbias", {{rows, 1}}});
}

TEST(a_constant_gives_exactly_its_bias) {
  const char *const lines[] = {"layernorm_fwd x=f32:3x1003", "layernorm_fwd x=f32:3x1000",
                               "layernorm_fwd x=f32:77x12 reduce=0",
                               "groupnorm_fwd x=f32:2x12x7x5 groups=3",
                               "groupnorm_fwd x=f32:2x12x7x5@0,2,3,1 groups=3"};
  for (int i = 0; i < COUNT(lines); i++)
    CHECK_VALUES(kiln_format("%s scale=f32 bias=f32", lines[i]).text, 0, {"x", {{1000.1F, 1}}},
                 {"bias", {{0.25, 1}}}, {"y", {{0.25, 1}}}, {"mean", {{1000.1F, 1}}});
}

TEST(a_large_mean_keeps_the_variance) {
  const pattern x = {"x", {{1e4 - 0.5, 1}, {1e4 + 0.5, 1}}}, inv_std = {"inv_std", {{2, 1}}};
  CHECK_VALUES("layernorm_fwd x=f32:2x2048 eps=0", 1e-2, x, inv_std);
  CHECK_VALUES("groupnorm_fwd x=f32:2x8x16x16@0,2,3,1 groups=2 eps=0", 1e-2, x, inv_std);
}

TEST(a_variance_that_overflows_is_nan_and_not_zero) {
  const pattern x = {"x", {{-1e200, 1}, {1e200, 1}}}, y = {"y", {{NAN, 1}}};
  CHECK_VALUES("layernorm_fwd x=f64:2x64", 0, x, y);
  CHECK_VALUES("rmsnorm_fwd x=f64:2x64", 0, x, y);
}

/* 257 is no bf16. Before its rounding, the row would not be constant. */
TEST(the_sum_is_normalised_as_it_is_stored) {
  CHECK_VALUES("layernorm_fwd x=bf16:2x64 residual=bf16", 0, {"x", {{256, 1}}},
               {"residual", {{1, 1}, {0, 1}}}, {"sum", {{256, 1}}}, {"y", {{0, 1}}});
}

/* With n = -1, 1, -1, 1 and dy = 4, 0, 0, 0, both means are of size 1. */
TEST(gradients_of_large_inputs_do_not_underflow) {
  const char *const lines[] = {"layernorm_bwd x=f32:2x16", "groupnorm_bwd x=f32:2x4x4 groups=1"};
  for (int i = 0; i < COUNT(lines); i++)
    CHECK_VALUES(lines[i], 1e-33, {"x", {{-1e18, 1}, {1e18, 1}}}, {"dy", {{4e-10, 1}, {0, 3}}},
                 {"mean", {{0, 1}}}, {"inv_std", {{1e-18, 1}}},
                 {"dx", {{2e-28, 1}, {0, 1}, {-2e-28, 1}, {0, 1}}});
}

TEST(empty_tensors_still_get_their_other_outputs) {
  CHECK_VALUES("layernorm_bwd x=f32:0x5 scale=f32", 0, {"dscale", {{0, 1}}}, {"dbias", {{0, 1}}});
  CHECK_VALUES("groupnorm_bwd x=f32:0x6x4 scale=f32 dscale=f32:6 groups=2", 0, {"dscale", {{0, 1}}},
               {"dbias", {{0, 1}}});
  CHECK_VALUES("groupnorm_bwd x=f32:2x6x0 scale=f32 groups=2", 0, {"dscale", {{0, 1}}});
  CHECK_VALUES("layernorm_fwd x=f32:3x0 eps=0.25", 0, {"mean", {{0, 1}}}, {"inv_std", {{2, 1}}});
  CHECK_VALUES("groupnorm_fwd x=f32:2x0x4 groups=3 scale=f32 eps=0.25", 0, {"mean", {{0, 1}}},
               {"inv_std", {{2, 1}}});
}

/* The reference's range must be so narrow that a kernel which lost one element would leave it. */
/* ctest next: on=cpu */
TEST(the_verifier_would_notice_one_lost_element) {
  const struct {
    const char *line;
    int input, output;
  } cases[] = {{"layernorm_fwd x=f32:2x4096", 0, 1},
               {"rmsnorm_fwd x=bf16:2x4096", 0, 1},
               {"groupnorm_fwd x=f16:1x8x512 groups=2", 0, 1},
               {"layernorm_bwd x=f32:4096x2 scale=f32", 1, 2},
               {"cross_entropy_fwd x=f32:2x4096", 0, 1},
               {"reduce x=f32:2x4096 kind=sum", 0, 0}};
  for (int i = 0; i < COUNT(cases); i++) {
    kiln_problem *problem = problem_of("%s", cases[i].line);
    trial on;
    CHECK_SUCCEEDS(
        trial_create(test_device(), problem, &(trial_data){.kind = KILN_DATA_POSITIVE}, &on));
    kiln_range ranges[2];
    for (int lost = 0; lost < 2; lost++) {
      set_input(&on, cases[i].input, 0, lost ? 0 : 1);
      void *prepared = on.reference->prepare(&on.host);
      ranges[lost] =
          on.reference->expect(&on.host, prepared, cases[i].output, (int64_t[KILN_MAX_RANK]){0});
      free(prepared);
    }
    CHECK_THAT(ranges[0].low > ranges[1].high || ranges[1].low > ranges[0].high, "%s",
               cases[i].line);
    trial_destroy(&on);
    kiln_problem_destroy(problem);
  }
}
