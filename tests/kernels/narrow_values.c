/* fp8, the 4-bit types and quantize on chosen data, by every instance that supports each problem.
 */
#include "kernels/patterns.h"

TEST(fp8_ties_go_to_even_and_overflow_saturates) {
  CHECK_VALUES("elementwise fn=copy x=bf16:224 y=f8e4m3", 0,
               {"x", {{17, 1}, {19, 1}, {288, 1}, {460, 1}, {500, 1}, {-INFINITY, 1}, {NAN, 1}}},
               {"y", {{16, 1}, {20, 1}, {288, 1}, {448, 2}, {-448, 1}, {NAN, 1}}});
  CHECK_VALUES("elementwise fn=copy x=f32:64 y=f8e5m2", 0, {"x", {{61440, 1}, {INFINITY, 1}}},
               {"y", {{57344, 1}}});
}

static void fill_three_bytes(trial *on) {
  memcpy(on->host.inputs[0], (uint8_t[]){0x80, 0x7f, 0x40}, 3);
}

static void check_three_bytes(trial *on) {
  const bool fnuz = on->info->inputs[0]->type == KILN_F8E4M3FNUZ;
  const double first = get_output(on, 0, 0), second = get_output(on, 0, 1);
  CHECK(fnuz ? isnan(first) && second == 240 : first == 0 && signbit(first) && isnan(second));
  CHECK_EQUAL(get_output(on, 0, 2), fnuz ? 1 : 2);
}

TEST(fnuz_has_one_zero_and_its_own_nan) {
  verify_line("elementwise fn=copy x=f8e4m3fnuz:3 y=f32", fill_three_bytes, check_three_bytes);
  verify_line("elementwise fn=copy x=f8e4m3:3 y=f32", fill_three_bytes, check_three_bytes);
  CHECK_VALUES("elementwise fn=copy x=f32:32 y=f8e4m3fnuz", 0, {"x", {{-0.0, 1}, {-1e-9, 1}}},
               {"y", {{0, 1}}});
}

static void fill_one_and_two(trial *on) {
  set_input(on, 0, 0, 1), set_input(on, 0, 1, 2);
}

static void check_first_byte(trial *on) {
  uint8_t byte = 0;
  CHECK_OK(kiln_download(on->device, &byte, on->args.outputs[0], 1));
  CHECK_EQUAL(byte, 0x21);
}

TEST(the_first_nibble_is_the_low_one) {
  verify_line("elementwise fn=copy x=bf16:64 y=u4", fill_one_and_two, check_first_byte);
}

TEST(a_block_of_zeros_has_the_scale_one) {
  for (int length = 1; length <= 8; length *= 8)
    CHECK_VALUES(
        kiln_format("quantize x=bf16:2x%d y=f8e4m3 block=1,%d", 3 * length, 3 * length).text, 0,
        {"x", {{0, 3 * length}, {1, length}, {-2, length}, {4, length}}},
        {"y", {{0, 3 * length}, {112, length}, {-224, length}, {448, length}}},
        {"scale", {{1, 1}, {4.0F / 448, 1}}});
}

TEST(a_short_last_block_has_its_own_scale) {
  CHECK_VALUES("quantize x=f32:1x160 y=i8 block=1,128", 0, {"x", {{127, 128}, {-254, 32}}},
               {"y", {{127, 128}, {-127, 32}}}, {"scale", {{1, 1}, {2, 1}}});
}

TEST(a_power_of_two_is_rounded_up_so_that_nothing_saturates) {
  CHECK_VALUES("quantize x=bf16:2x32 y=f4e2m1 scale=e8m0 block=1,32", 0, {"x", {{6, 32}, {8, 32}}},
               {"y", {{6, 32}, {4, 32}}}, {"scale", {{1, 1}, {2, 1}}});
}

TEST(extreme_blocks_keep_to_themselves) {
  CHECK_VALUES("quantize x=f32:4x8 y=i8 block=1,8", 0,
               {"x", {{NAN, 1}, {1, 7}, {127 * 0x1p-140, 8}, {0x1p-149, 8}, {127 * 0x1p120, 8}}},
               {"y", {{0, 8}, {127, 8}, {0, 8}, {127, 8}}},
               {"scale", {{NAN, 1}, {0x1p-140, 1}, {1, 1}, {0x1p120, 1}}});
}

TEST(fp8_operands_multiply) {
  CHECK_VALUES("gemm a=f8e4m3:3x64 b=f8e5m2:64x8@1,0", 0, {"a", {{1.5, 1}}}, {"b", {{-4, 1}}},
               {"d", {{-384, 1}}});
}
