/* Scaled and grouped products on chosen data, by every instance that supports each problem. */
#include "kernels/patterns.h"

static const pattern ones_a = {"a", {{1, 1}}}, ones_b = {"b", {{1, 1}}};

TEST(short_sums_of_fp8_move_to_f32) {
  const pattern a = {"a", {{256, 1}, {1, 4095}}}, b = {"b", {{256, 1}, {1, 4095}}};
  CHECK_VALUES("gemm a=f8e4m3:2x4096 b=f8e4m3:4096x8@1,0 d=f32", 63.5, a, b,
               {"d", {{69631 - 63.5, 1}}});
}

TEST(the_last_block_may_be_short) {
  const char *const types[][2] = {
      {"bf16", "u4"}, {"f16", "i4"}, {"bf16", "f4e2m1"}, {"f16", "i8"}, {"f32", "f8e4m3"}};
  for (int i = 0; i < COUNT(types); i++)
    CHECK_VALUES(kiln_format("gemm a=%s:2x160 b=%s:160x8:1,256 b_scale=f32:2x8 b_block=128,1",
                             types[i][0], types[i][1])
                     .text,
                 0, ones_a, ones_b, {"b_scale", {{1, 8}, {2, 8}}}, {"d", {{192, 1}}});
  CHECK_VALUES(
      "gemm a=f8e4m3:2x160 b=f8e4m3:160x8@1,0 a_scale=f32 a_block=1,128 b_scale=f32 b_block=128,128",
      0, ones_a, ones_b, {"a_scale", {{1, 1}, {2, 1}}}, {"b_scale", {{0.5, 1}, {4, 1}}},
      {"d", {{320, 1}}});
}

/* a is the identity, so each element of d is one weight. */
static void fill_every_code(trial *on) {
  const kiln_operand *b = on->info->inputs[1];
  for (int i = 0; i < 32 * 32; i++)
    set_input(on, 0, i, i / 32 == i % 32);
  for (int i = 0; i < b->elements; i++) {
    kiln_write_code(b->type, on->host.inputs[1], i, (uint64_t)i + (uint64_t)i / 256);
    if (!isfinite(kiln_input_value(&on->host, 1, i)))
      set_input(on, 1, i, 0);
  }
  for (int i = 0; on->info->input_count > 2 && i < on->info->inputs[2]->span; i++)
    set_input(on, 2, i, 1);
  for (int i = 0; on->info->input_count > 3 && i < on->info->inputs[3]->span; i++)
    set_input(on, 3, i, 0);
}

static void check_every_code(trial *on) {
  for (int i = 0; i < 32 * 32; i++)
    CHECK_THAT(get_output(on, 0, i) == kiln_input_value(&on->host, 1, i % 32 * 32 + i / 32),
               "%s: d[%d] is %g", on->info->line, i, get_output(on, 0, i));
}

TEST(every_code_of_a_weight_is_widened_exactly) {
  const char *const types[] = {"u4", "i4", "f4e2m1", "i8", "u8", "f8e4m3", "f8e5m2"};
  for (int i = 0; i < 4 * COUNT(types); i++) {
    const char *scales = i % 2 == 0 && *types[i / 4] != 'f' ? "b_scale=f32:32 b_zero=f32:32"
                         : i % 2                            ? ""
                                                            : "b_scale=f32:32";
    verify_line(kiln_format("gemm a=%s:32x32 b=%s:32x32@1,0 %s", i & 2 ? "f16" : "bf16",
                            types[i / 4], scales)
                    .text,
                fill_every_code, check_every_code);
  }
}

TEST(a_nan_weight_stays_one) {
  for (int i = 0; i < 2; i++)
    CHECK_VALUES(kiln_format("gemm a=%s:2x64 b=f8e4m3:64x8@1,0", i ? "f16" : "bf16").text, 0,
                 ones_a, {"b", {{1, 37}, {NAN, 1}, {1, 90}}}, {"d", {{NAN, 1}, {64, 1}}});
}

/* Rounding the zero with the bias that widening adds would lose all of this. */
TEST(a_weight_near_its_zero_keeps_its_precision) {
  CHECK_VALUES("gemm a=bf16:2x64 b=u4:64x8@1,0 b_scale=bf16 b_zero=f32 b_block=32,1", 0, ones_a,
               {"b", {{9, 1}}}, {"b_scale", {{3, 1}}}, {"b_zero", {{9 - 0x1p-10, 1}}},
               {"d", {{64 * 3 * 0x1p-10, 1}}});
}

TEST(integers_with_scales_give_bf16) {
  kiln_problem *problem =
      problem_of("gemm a=i8:2x128 b=i8:128x8@1,0 a_scale=f32:2x1 b_scale=f32:8");
  CHECK_EQUAL(kiln_problem_describe(problem)->outputs[0]->type, KILN_BF16);
  CHECK_VALUES(kiln_problem_describe(problem)->line, 0, {"a", {{-128, 1}}}, {"b", {{64, 1}}},
               {"a_scale", {{0x1p-10, 1}, {0, 1}}}, {"b_scale", {{0.5, 4}, {3, 4}}},
               {"d", {{-512, 4}, {-3072, 4}, {0, 8}}});
  kiln_problem_destroy(problem);
}

TEST(a_batch_keeps_its_own_scales) {
  const char *const scales[] = {"a_scale=f32:3x4x1", "a_scale=f32:3x1x1", "a_scale=f32:4x1",
                                "a_scale=f32:3x2x2 a_block=3,32", "b_scale=f32:1x8 b_zero=i8:64x1"};
  for (int i = 0; i < COUNT(scales); i++) {
    verify_line(kiln_format("gemm a=i8:3x4x64 b=i8:64x8@1,0 %s", scales[i]).text, NULL, NULL);
    verify_line(kiln_format("gemm a=i8:3x4x64 b=i8:64x8 d=f32:3x4x8@0,2,1 %s", scales[i]).text,
                NULL, NULL);
  }
}

TEST(an_empty_group_has_no_gradient) {
  const char *line = "grouped_gemm a=bf16:8x5@1,0 b=bf16:5x8 offsets=i32:3";
  CHECK_VALUES(line, 0, ones_a, ones_b, {"offsets", {{2, 2}, {5, 1}}},
               {"d", {{2, 64}, {0, 64}, {3, 64}}});
  CHECK_VALUES(line, 0, ones_a, ones_b, {"offsets", {{0, 1}}}, {"d", {{0, 1}}});
}

static void fill_five_rows(trial *on) {
  const bool gradient = on->info->outputs[0]->rank == 3;
  for (int i = 0; i < 8 * 64; i++)
    set_input(on, 0, i, i < 5 * 64 ? 1 : NAN);
  for (int i = 0; i < on->info->inputs[1]->span; i++)
    set_input(on, 1, i, gradient && i >= 5 * 8 ? NAN : 1);
  set_input(on, 2, 0, 2), set_input(on, 2, 1, 5);
}

static void check_five_rows(trial *on) {
  const bool gradient = on->info->outputs[0]->rank == 3;
  for (int i = 0; i < (gradient ? 2 * 64 * 8 : 5 * 8); i++)
    CHECK_EQUAL(get_output(on, 0, i), !gradient ? 64 : i < 64 * 8 ? 2 : 3);
}

/* The verifier also checks that the other rows are left as they were. */
TEST(rows_past_the_last_offset_change_nothing) {
  verify_line("grouped_gemm a=bf16:8x64 b=bf16:2x64x8@0,2,1 offsets=i32:2", fill_five_rows,
              check_five_rows);
  verify_line("grouped_gemm a=bf16:64x8@1,0 b=bf16:8x8 offsets=i32:2", fill_five_rows,
              check_five_rows);
}

static void fill_wrong_indices(trial *on) {
  static const double offsets[] = {-5, 7, 3, 20, INT32_MIN, INT32_MAX},
                      rows[] = {-1, 0, 9, INT32_MAX, 8, INT32_MIN, 3};
  for (int i = 0; i < COUNT(offsets); i++)
    set_input(on, 2, i, offsets[i]);
  for (int i = 0; kiln_input_named(&on->host, "rows") > 0 && i < 40; i++)
    set_input(on, 3, i, rows[i % COUNT(rows)]);
}

TEST(wrong_offsets_and_rows_stay_within_the_tensors) {
  static const char *const lines[] = {
      "a=bf16:40x64 b=bf16:6x64x16@0,2,1", "a=bf16:16x40@1,0 b=bf16:40x16",
      "a=f16:9x64 b=f16:6x64x16 rows=i32:40",
      "a=bf16:9x64 b=u4:6x64x16@0,2,1 rows=i32:40 b_scale=bf16 b_block=32,1 a_scale=f32:9x1",
      "a=f8e4m3:9x256 b=f8e4m3:6x256x16@0,2,1 rows=i32:40 a_scale=f32 a_block=1,128 b_scale=f32 b_block=128,128"};
  for (int i = 0; i < COUNT(lines); i++)
    verify_line(kiln_format("grouped_gemm %s offsets=i32:6", lines[i]).text, fill_wrong_indices,
                NULL);
}

TEST(experts_may_have_any_width) {
  for (int width = 192; width <= 384; width += 96)
    verify_line(kiln_format("grouped_gemm a=bf16:9x%d b=bf16:2x%dx%d@0,2,1 offsets=i32:2", width,
                            width, 576 - width)
                    .text,
                NULL, NULL);
}
