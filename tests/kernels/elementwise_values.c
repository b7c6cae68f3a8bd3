/* Results whose right values are known beforehand, from every instance that takes the problem. */
#include <math.h>

#include "support/sweep.h"

static const double *expected;

static void compare(trial *on) {
  for (int64_t i = 0; i < on->info->outputs[0]->elements; i++) {
    const double got = get_output(on, 0, i);
    CHECK_THAT(got == expected[i] || (isnan(got) && isnan(expected[i])),
               "%s: element %" PRId64 " is %.17g, not %.17g", on->info->line, i, got, expected[i]);
  }
}

/* Every input gets the values `in`. */
static void check_values(const char *line, const double *in, const double *out) {
  kiln_problem *problem = problem_of("elementwise %s", line);
  trial on;
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  for (int t = 0; t < on.info->input_count; t++)
    for (int64_t i = 0; i < on.info->inputs[t]->elements; i++)
      set_input(&on, t, i, in[i]);
  expected = out;
  verify_all(&on, compare);
  trial_destroy(&on);
  kiln_problem_destroy(problem);
}

#define VALUES(...) ((const double[]){__VA_ARGS__})

/* ctest next: needs=every_function */
TEST(the_square_comes_before_the_scale) {
  check_values("fn=square_scale x=f32:3 alpha=2", VALUES(1, -3, 0.5), VALUES(2, 18, 0.5));
}

TEST(a_permutation_is_numpys_transpose) {
  check_values("fn=scale x=f16:2x3 perm=1,0 alpha=2", VALUES(0, 1, 2, 3, 4, 5),
               VALUES(0, 6, 2, 8, 4, 10));
}

TEST(stores_round_once_to_even) {
  check_values("fn=copy x=f32:5 y=f16", VALUES(2049, 2051, 65519, 65520, 0x1.8p-24),
               VALUES(2048, 2052, 65504, INFINITY, 0x1p-23));
  check_values("fn=copy x=f32:4 y=bf16", VALUES(257, 259, NAN, -INFINITY),
               VALUES(256, 260, NAN, -INFINITY));
  /* Through f32, these would tie and round down. */
  check_values("fn=copy x=f64:1 y=f16", VALUES(2049 + 0x1p-30), VALUES(2050));
  check_values("fn=copy x=f64:1 y=bf16", VALUES(257 + 0x1p-30), VALUES(258));
}

TEST(integers_round_and_saturate) {
  check_values("fn=copy x=f32:6 y=i8", VALUES(0.5, 1.5, -2.5, 300, -INFINITY, NAN),
               VALUES(0, 2, -2, 127, -128, 0));
  check_values("fn=add a=i32:3 b=i32:3", VALUES(16777217, INT32_MAX, INT32_MIN),
               VALUES(33554434, INT32_MAX, INT32_MIN));
  check_values("fn=scale x=i32:2 alpha=0.5", VALUES(33554434, 5), VALUES(16777217, 2));
}

TEST(an_integer_copy_keeps_what_would_be_nan_or_subnormal_as_f32) {
  const double *words = VALUES(0x7f800001, -1, 1, INT32_MIN, 16777217, 0x7fc00000, 0, INT32_MAX);
  check_values("fn=copy x=i32:8", words, words);
}

TEST(relu_keeps_nan) {
  check_values("fn=relu x=f32:4", VALUES(-1, 2, NAN, -INFINITY), VALUES(0, 2, NAN, 0));
}

enum { TAIL = 1048577 };

static void check_tail(trial *on) {
  CHECK_EQUAL(get_output(on, 0, TAIL - 1), 272);
}

TEST(the_tail_past_a_capped_grid) {
  kiln_problem *problem =
      problem_of("elementwise fn=fma a=f32:%d b=f32:%d c=f32:%d", TAIL, TAIL, TAIL);
  trial on;
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  for (int t = 0; t < 3; t++)
    set_input(&on, t, TAIL - 1, 16);
  verify_all(&on, check_tail);
  trial_destroy(&on);
  kiln_problem_destroy(problem);
}
