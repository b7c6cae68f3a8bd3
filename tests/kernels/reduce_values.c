/* Reductions on chosen data, by every instance that supports each problem. */
#include "kernels/patterns.h"

TEST(no_sum_or_count_is_narrowed) {
  CHECK_VALUES("reduce x=f16:70000 kind=mean", 0, {"x", {{1, 1}}}, {"y", {{1, 1}}});
  CHECK_VALUES("reduce x=f16:4 kind=mean", 0, {"x", {{50016, 1}}}, {"y", {{50016, 1}}});
  CHECK_VALUES("reduce x=f16:4 kind=var", 0, {"x", {{50016, 1}}}, {"y", {{0, 1}}});
}

/* ctest next: builds=release on=cpu,gpu labels=slow */
TEST(a_sum_does_not_stall_at_24_bits) {
  CHECK_VALUES("reduce x=f32:33554432x3 reduce=0 kind=sum", 0, {"x", {{1, 1}}},
               {"y", {{33554432, 1}}});
  CHECK_VALUES("reduce x=bf16:33554438 y=f32 kind=sum", 0, {"x", {{1, 1}}}, {"y", {{33554440, 1}}});
}

TEST(argmax_starts_at_the_first_place_and_a_nan_wins) {
  CHECK_VALUES("reduce x=f32:5 kind=argmax", 0, {"x", {{-INFINITY, 1}}}, {"y", {{0, 1}}});
  CHECK_VALUES("reduce x=f32:5 kind=argmin", 0, {"x", {{INFINITY, 1}}}, {"y", {{0, 1}}});
  CHECK_VALUES("reduce x=f32:3 kind=argmax", 0, {"x", {{1, 1}, {NAN, 1}, {9, 1}}}, {"y", {{1, 1}}});
  CHECK_VALUES("reduce x=f32:3 kind=argmax", 0, {"x", {{4, 1}, {7, 2}}}, {"y", {{1, 1}}});
  const char *const kinds[] = {"argmax", "argmin"};
  for (int i = 0; i < COUNT(kinds); i++) {
    const pattern x = {"x", {{INFINITY, 500}, {-INFINITY, 4500}, {NAN, 7000}}};
    CHECK_VALUES(kiln_format("reduce x=bf16:12000 kind=%s", kinds[i]).text, 0, x,
                 {"y", {{5000, 1}}});
    CHECK_VALUES(kiln_format("reduce x=f32:1500x8 reduce=0 kind=%s", kinds[i]).text, 0, x,
                 {"y", {{625, 1}}});
  }
}

/* In memory the first maximum is at 3, 0, whose place is 12. That at 0, 1 comes before it. */
TEST(places_count_row_major_in_any_layout) {
  CHECK_VALUES("reduce x=f32:4x4@1,0 reduce=0,1 kind=argmax", 0, {"x", {{0, 3}, {1, 2}, {0, 11}}},
               {"y", {{1, 1}}});
}

TEST(infinities_and_nan_come_through) {
  const pattern x = {"x", {{1, 63}, {NAN, 1}, {-INFINITY, 64}, {INFINITY, 2}, {-3, 62}}};
  CHECK_VALUES("reduce x=f32:3x64 kind=max", 0, x,
               {"y", {{NAN, 1}, {-INFINITY, 1}, {INFINITY, 1}}});
  CHECK_VALUES("reduce x=f32:3x64 kind=min", 0, x, {"y", {{NAN, 1}, {-INFINITY, 1}, {-3, 1}}});
  CHECK_VALUES("reduce x=f32:3x64 kind=absmax", 0, x, {"y", {{NAN, 1}, {INFINITY, 2}}});
  CHECK_VALUES("reduce x=f32:3x64 kind=sum", 0, x,
               {"y", {{NAN, 1}, {-INFINITY, 1}, {INFINITY, 1}}});
  CHECK_VALUES("reduce x=f32:3x64 kind=logsumexp", 0, x,
               {"y", {{NAN, 1}, {-INFINITY, 1}, {INFINITY, 1}}});
}

TEST(integers_are_exact_and_widen) {
  CHECK_VALUES("reduce x=i8:2x1000 kind=sum", 0, {"x", {{-128, 1}}}, {"y", {{-128000, 1}}});
  CHECK_VALUES("reduce x=i8:2x48 kind=absmax", 0, {"x", {{-128, 1}, {127, 1}}}, {"y", {{128, 1}}});
  CHECK_VALUES("reduce x=i32:2x48 kind=min", 0, {"x", {{INT32_MAX, 5}, {INT32_MIN, 1}}},
               {"y", {{INT32_MIN, 1}}});
  CHECK_VALUES("reduce x=i32:2x48 kind=sum y=i32", 0, {"x", {{INT32_MAX, 1}}},
               {"y", {{INT32_MAX, 1}}});
  CHECK_VALUES("reduce x=bool:2x48 kind=sum", 0, {"x", {{1, 1}, {0, 2}}}, {"y", {{16, 1}}});
  CHECK_VALUES("reduce x=u8:2x48 kind=mean", 0, {"x", {{255, 1}, {0, 1}}}, {"y", {{127.5, 1}}});
}

TEST(a_variance_divides_by_what_the_correction_leaves) {
  const pattern x = {"x", {{1, 1}, {3, 1}}};
  CHECK_VALUES("reduce x=f32:2x8 kind=var", 1e-6, x, {"y", {{1, 1}}});
  CHECK_VALUES("reduce x=f32:2x8 kind=var correction=4", 1e-6, x, {"y", {{2, 1}}});
  CHECK_VALUES("reduce x=f32:2x8 kind=var correction=9", 0, x, {"y", {{INFINITY, 1}}});
}

TEST(a_reduction_of_nothing_is_its_identity) {
  const struct {
    const char *kind;
    double result;
  } cases[] = {{"sum", 0},   {"prod", 1},  {"mean", NAN},
               {"var", NAN}, {"norm2", 0}, {"logsumexp", -INFINITY}};
  for (int i = 0; i < COUNT(cases); i++)
    CHECK_VALUES(kiln_format("reduce x=f32:3x0 kind=%s", cases[i].kind).text, 0,
                 {"y", {{cases[i].result, 1}}});
}

TEST(a_functions_inputs_broadcast) {
  CHECK_VALUES("reduce fn=add a=f32:16 b=f32:3x16 kind=sum", 0, {"a", {{1, 1}}},
               {"b", {{0, 16}, {1, 16}, {2, 16}}}, {"y", {{16, 1}, {32, 1}, {48, 1}}});
  CHECK_VALUES("reduce fn=relu_grad dy=f32:2x16 fn.y=f32:scalar kind=sum", 0, {"dy", {{2, 1}}},
               {"fn.y", {{1, 1}}}, {"y", {{32, 1}}});
}
