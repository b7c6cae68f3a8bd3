/* Tensors past 32 bits. They need gigabytes, so they run only on a real GPU. */
/* ctest: builds=release on=gpu */
#include "support/sweep.h"

static void check_every_instance(const char *line) {
  kiln_problem *problem = problem_of("%s", line);
  trial on;
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  CHECK(verify_all(&on, NULL) >= 2);
  trial_destroy(&on);
  kiln_problem_destroy(problem);
}

TEST(more_elements_than_hip_has_threads) {
  check_every_instance("elementwise fn=copy x=i8:4294968320");
}

TEST(a_transpose_past_32_bits) {
  check_every_instance("elementwise fn=copy x=i8:65552x32768 perm=1,0");
}

TEST(batchnorm_past_32_bits) {
  check_every_instance("batchnorm_fwd x=f32:256x128x294x294");
}

TEST(channels_last_gradients_past_32_bits) {
  check_every_instance("batchnorm_bwd x=f16:16800000x128");
}

TEST(a_product_past_two_gibibytes) {
  check_every_instance("gemm a=bf16:4194432x48 b=bf16:48x256");
}

TEST(a_factor_past_32_bits) {
  check_every_instance("gemm a=f16:2x70000 b=f16:70000x32768@1,0");
}

TEST(convolutions_past_32_bits) {
  check_every_instance("conv_fwd x=f16:1x128x4096x4096 w=f16:3x128x1x1");
  verify_line("conv_fwd x=f16:1x256x19x146x258 w=f16:256x256x3x3x3", NULL, NULL);
}

TEST(rows_past_32_bits) {
  check_every_instance("reduce x=i8:1100000x4096 kind=max");
  check_every_instance("rmsnorm_fwd x=bf16:3x4096:1100000000,1 y=same:x");
  check_every_instance("pool_fwd x=u8:3x16x8x8:2200000000,1,128,16 kind=max window=2");
}

static void use_page_2049(trial *on) {
  set_input(on, kiln_input_named(&on->host, "block_table"), 0, 2049);
}

TEST(attention_past_32_bits) {
  CHECK(verify_line("attention_fwd q=bf16:1x4x2x64 k=bf16:2050x1x16x64:1048576,0,64,1 v=same:k "
                    "block_table=i32:1x2 seqlens_k=i32",
                    use_page_2049, NULL) >= 3);
  check_every_instance("attention_bwd q=bf16:3x1x20x64:1100000000,0,64,1 k=same:q v=same:q");
}
