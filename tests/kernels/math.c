/* The functions that expressions call, against libm, within the reference's few ulps. */
/* ctest: needs=test_specs */
#include <math.h>

#include "support/sweep.h"

enum { SIZE = 20000 };

static const double edges[] = {0,
                               -0.0,
                               1,
                               -1,
                               2,
                               -2,
                               0.5,
                               3,
                               -3,
                               INFINITY,
                               -INFINITY,
                               NAN,
                               88.7,
                               -87.4,
                               -103.9,
                               709.7,
                               -745,
                               0x1p-149,
                               0x1p-1074,
                               0x1.fffffep127,
                               0x1.fffffffffffffp1023};

/* Evenly spread over the exponents up to `most`, or close to 1. */
static double draw_value(int least, int most) {
  const double value =
      ldexp(1 + (double)draw(0, (1LL << 52) - 1) * 0x1p-52, (int)draw(least, most));
  return (draw(0, 3) ? value : -value) + (draw(0, 7) == 0);
}

static void check_function(const char *format, const char *type, int least, int most) {
  kiln_problem *problem = problem_of(format, type, SIZE, type, SIZE);
  trial on;
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  for (int t = 0; t < on.info->input_count; t++) {
    for (int i = 0; i < SIZE; i++) {
      const int edge = t == 0 ? i % COUNT(edges) : i / COUNT(edges);
      const double value = draw_value(least, t == 0 ? most : 6);
      set_input(&on, t, i,
                i < COUNT(edges) * COUNT(edges) ? edges[edge]
                : t > 0 && i % 4 == 0           ? rint(value)
                                                : value);
    }
  }
  verify_all(&on, NULL);
  trial_destroy(&on);
  kiln_problem_destroy(problem);
}

static void check_ranges(const char *format) {
  check_function(format, "f32", -4, 3);
  check_function(format, "f32", -30, 7);
  check_function(format, "f32", -149, 127);
  check_function(format, "f64", -4, 3);
  check_function(format, "f64", -60, 10);
  check_function(format, "f64", -1074, 1023);
}

TEST(functions_of_one_value) {
  check_ranges("elementwise fn=test_math x=%s:%d");
}

TEST(activations_and_their_derivatives) {
  check_ranges("elementwise fn=test_activations x=%s:%d");
}

TEST(powers_and_quotients) {
  check_ranges("elementwise fn=test_pow a=%s:%d b=%s:%d");
}

static void check_steps(trial *on) {
  const double expected[] = {2 + 3 * -1 + 2, 4 + 8 + 32, -1.5, 2, 2.5 + 1.5 + 5 * -0.5};
  for (int o = 0; o < COUNT(expected); o++)
    CHECK_EQUAL(get_output(on, o, 0), expected[o]);
}

/* The kernels and the reference come from one parse, so only written-out values can check that. */
TEST(expressions_mean_what_they_say) {
  kiln_problem *problem = problem_of("elementwise fn=test_steps a=f32:1 b=f32:1 limit=-2");
  trial on;
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  set_input(&on, 0, 0, 2.5);
  set_input(&on, 1, 0, -1.5);
  verify_all(&on, check_steps);
  trial_destroy(&on);
  kiln_problem_destroy(problem);
}
