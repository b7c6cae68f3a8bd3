/* Which ops take fp8 and the 4-bit types, and what quantize infers. */
#include "support/sweep.h"

TEST(quantize_and_gemm_infer_the_rest) {
  check_printed("quantize x=bf16:5x300@1,0 y=i4 block=2,128",
                "quantize x=bf16:5x300@1,0 y=i4:5x300@1,0 scale=f32:3x3 block=2,128");
  check_printed("quantize x=f64:5x3 y=i8", "quantize x=f64:5x3 y=i8:5x3 scale=f64:1x1 block=5,3");
  check_printed("quantize x=f16:5x3 y=f8e4m3 scale=f16:5 block=1,99",
                "quantize x=f16:5x3 y=f8e4m3:5x3 scale=f16:5 block=1,3");
  check_printed("gemm a=f8e4m3:2x3 b=f8e4m3:3x4",
                "gemm a=f8e4m3:2x3 b=f8e4m3:3x4 d=bf16:2x4 alpha=1 beta=0");
}

TEST(what_makes_no_sense_is_refused_with_its_cause) {
  static const char *const cases[][2] = {
      {"elementwise fn=copy x=u4:4x4:8,2 y=f32", "none of its axes has a stride of 1"},
      {"elementwise fn=copy x=f32:4 y=i4:4+3", "the odd offset 3 lies within a byte"},
      {"elementwise fn=relu x=i4:4", "x is i4, but only fn=copy takes 4-bit tensors"},
      {"softmax_fwd x=f8e4m3:2x3", "x is f8e4m3, but softmax_fwd takes no float of under 16 bits"},
      {"reduce x=u4:2x4 kind=max", "x is u4, but reduce takes no"},
      {"quantize x=f32:4", "needs the type of y"},
      {"quantize x=i8:4 y=i4", "x is i8, but quantize takes floats"},
      {"quantize x=f32:4 y=f16", "y is f16, but should be fp8"},
      {"quantize x=f32:4 y=i8:5", "y is 5, but x is 4"},
      {"quantize x=f32:4 y=i8 scale=i8", "scale is i8, but should be"},
      {"quantize x=f32:4x6 y=i8 block=4", "expected 2 integers"},
      {"quantize x=f32:4x6 y=i8 block=0,2", "block has the size 0 along axis 0"},
      {"quantize x=f32:4x6 y=i8 scale=f32:3x4 block=1,2",
       "scale is 3x4, but x of 4x6 in blocks of 1x2 needs 4x3"},
      {"gemm a=bf16:2x8 b=u4:8x4:8,2",
       "b is u4, whose elements go two to a byte, but none of its axes"},
      {"gemm a=bf16:2x8 b=u4:8x4 d=i4", "d is i4, but only a, b and b_zero may have a 4-bit type"},
      {"gemm a=i8:2x8 b=i8:8x4 a_scale=f32:2",
       "a_scale has the shape 2, but should broadcast to a's, 2x8"},
      {"gemm a=i8:2x8 b=i8:8x4 b_scale=f32:2x8x4", "b_scale has the shape 2x8x4"},
      {"gemm a=f16:2x160 b=u4:160x4 b_scale=f16:4x2 b_block=128,1", "in blocks of 128x1 needs 2x4"},
      {"gemm a=f16:2x8 b=u4:8x4 b_zero=f16:3x4 b_block=4,1", "b_zero has the shape 3x4"},
      {"gemm a=f16:2x8 b=u4:8x4 b_scale=i8", "b_scale is i8, but a scale is a float"},
      {"gemm a=f16:2x8 b=u4:8x4 b_block=4,1", "b_block is given, but there is no b_scale"},
      {"gemm a=f16:2x8 b=u4:8x4 b_scale=f16 b_block=0,1", "each size is 1 or more"},
      {"gemm a=f16:2x8 b=f16:8x4 math=quick", "exact"},
      {"grouped_gemm a=f16:2x8 b=f16:3x8x4", "needs offsets"},
      {"grouped_gemm a=f16:2x8 b=f16:3x8x4 offsets=i32:4", "has 3 groups, but offsets has 4"},
      {"grouped_gemm a=f16:2x8 b=f16:3x8x4 offsets=i64:3", "should be i32 with one axis"},
      {"grouped_gemm a=f16:3x2x8 b=f16:3x8x4 offsets=i32:3", "should be T x K and G x K x N"},
      {"grouped_gemm a=f16:2x8 b=f16:8x4 offsets=i32:3 rows=i32:2", "has no axis of groups"},
      {"grouped_gemm a=f16:2147483648x8 b=f16:1x8x4 offsets=i32:1", "more than an i32 offset"}};
  for (int i = 0; i < COUNT(cases); i++) {
    kiln_problem *problem = NULL;
    CHECK_THAT(kiln_problem_parse(cases[i][0], &problem) != KILN_OK, "%s was taken", cases[i][0]);
    CHECK_MENTIONS(kiln_last_error(), cases[i][1]);
  }
}

/* ctest next: needs=cpu */
TEST(nibbles_overlap_by_the_half_byte) {
  kiln_problem *problem = problem_of("elementwise fn=copy x=u4:5 y=i4");
  kiln_plan *plan = NULL;
  uint8_t bytes[6] = {0x21, 0x43, 0x09};
  CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
  CHECK_FAILS(kiln_run(plan, &(kiln_args){.inputs = {bytes}, .outputs = {bytes + 2}}, NULL, NULL),
              KILN_INVALID, "overlaps");
  bytes[5] = 0xa0;
  CHECK_OK(kiln_run(plan, &(kiln_args){.inputs = {bytes}, .outputs = {bytes + 3}}, NULL, NULL));
  CHECK(memcmp(bytes + 3, (uint8_t[]){0x21, 0x43, 0xa7}, 3) == 0);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

TEST(the_largest_problems_plan_everywhere) {
  check_plans_everywhere("elementwise fn=copy x=u4:1099511627776 y=bf16");
  check_plans_everywhere("quantize x=bf16:16777216x65536 y=f8e4m3 block=1,128");
  check_plans_everywhere(
      "gemm a=bf16:16x1048576 b=u4:1048576x1048576@1,0 b_scale=bf16 b_block=32,1");
  check_plans_everywhere(
      "grouped_gemm a=bf16:2147483647x64 b=bf16:1000000x64x4096 offsets=i32:1000000");
}
