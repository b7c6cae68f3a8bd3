/* What attention infers, refuses and plans. */
#include "support/sweep.h"

TEST(it_infers_the_rest) {
  check_printed("attention_fwd q=f16:2x4x3x16@0,2,1,3 k=f16:2x2x5x16 v=f16:2x2x5x8 sinks=f32",
                "attention_fwd q=f16:2x4x3x16@0,2,1,3 k=f16:2x2x5x16 v=f16:2x2x5x8 sinks=f32:4 "
                "o=f16:2x4x3x8@0,2,1,3 lse=f32:2x4x3 causal=no scale=0.25");
  check_printed(
      "attention_bwd q=f64:6x2x4 k=f64:7x1x4 v=same:k cu_seqlens_q=i32:3 cu_seqlens_k=i32:3 "
      "max_seqlen_k=5 window=2,-1 softcap=30",
      "attention_bwd q=f64:6x2x4 k=f64:7x1x4 v=same:k cu_seqlens_q=i32:3 cu_seqlens_k=i32:3 "
      "o=f64:6x2x4 do=f64:6x2x4 lse=f64:2x6 dq=f64:6x2x4 dk=f64:7x1x4 dv=f64:7x1x4 "
      "max_seqlen_q=6 max_seqlen_k=5 causal=no window=2,-1 softcap=30 scale=0.5");
}

TEST(the_constructor_gives_what_the_line_does) {
  const kiln_tensor_desc q = {.type = KILN_BF16, .rank = 4, .shape = (int64_t[]){1, 2, 3, 4}};
  const kiln_attention desc = {
      .q = q, .k = q, .v = q, .causal = KILN_CAUSAL_TOP_LEFT, .window = (int64_t[]){1, 0}};
  kiln_problem
      *made = NULL,
      *parsed = problem_of(
          "attention_fwd q=bf16:1x2x3x4 k=bf16:1x2x3x4 v=bf16:1x2x3x4 causal=top_left window=1,0");
  CHECK_OK(kiln_problem_attention_fwd(&desc, &made));
  CHECK_TEXT(kiln_problem_describe(made)->line, kiln_problem_describe(parsed)->line);
  kiln_problem_destroy(made);
  kiln_problem_destroy(parsed);
}

#define PLAIN " q=f32:2x4x3x8 k=f32:2x2x5x8 v=f32:2x2x5x8 "

TEST(what_makes_no_sense_is_refused_with_its_cause) {
  static const char *const cases[][2] = {
      {"attention_fwd q=f32:4x3x8 k=f32:2x5x8 v=same:k",
       "without cu_seqlens_q it should be batch x"},
      {"attention_fwd q=f32:1x3x3x8 k=f32:1x2x5x8 v=same:k",
       "3 heads, which is no multiple of k's 2"},
      {"attention_fwd q=f32:1x2x3x8 k=f32:1x2x5x4 v=same:k", "a head size of 8, but k has 4"},
      {"attention_fwd q=f32:1x2x3x8 k=f32:1x2x5x8 v=f32:1x2x4x8", "differ only in their last axis"},
      {"attention_fwd q=f32:1x2x3x8 k=f32:2x2x5x8 v=same:k", "a batch of 1, but k has 2"},
      {"attention_fwd q=i8:1x2x3x8 k=i8:1x2x5x8 v=same:k", "q is i8, but should be a float"},
      {"attention_fwd q=f32:1x1x1x1 k=f32:1x1x600000000x1 v=same:k", "no axis longer than 2^29"},
      {"attention_fwd" PLAIN "mask=bool:3x4", "does not broadcast to the scores' 2x4x3x5"},
      {"attention_fwd" PLAIN "mask=i8:5", "should be bool or a float type"},
      {"attention_fwd" PLAIN "sinks=f32:2", "sinks is 2, but should be 4"},
      {"attention_fwd" PLAIN "seqlens_k=i64", "seqlens_k is i64, but should be i32"},
      {"attention_fwd" PLAIN "window=-2,0", "each side is 0 or more"},
      {"attention_fwd" PLAIN "causal=yes", "top_left"},
      {"attention_fwd" PLAIN "softcap=-1", "softcap = -1"},
      {"attention_fwd" PLAIN "max_seqlen_q=2", "is for packed sequences"},
      {"attention_fwd" PLAIN "block_table=i32:2x1", "block_table needs seqlens_k"},
      {"attention_fwd" PLAIN "block_table=i32:3x1 seqlens_k=i32", "should be 2 sequences"},
      {"attention_fwd" PLAIN "o=same:q", "o overlaps q"},
      {"attention_bwd" PLAIN "block_table=i32:2x1 seqlens_k=i32", "for attention_fwd only"},
      {"attention_bwd" PLAIN "dsinks=f32", "dsinks needs sinks"}};
  for (int i = 0; i < COUNT(cases); i++) {
    kiln_problem *problem = NULL;
    CHECK_THAT(kiln_problem_parse(cases[i][0], &problem) != KILN_OK, "%s was taken", cases[i][0]);
    CHECK_MENTIONS(kiln_last_error(), cases[i][1]);
  }
}

TEST(the_largest_problems_plan_everywhere) {
  check_plans_everywhere("attention_fwd q=bf16:1x8x1x128 k=bf16:1x1x536870912x128 v=same:k");
  check_plans_everywhere("attention_fwd q=f16:4096x64x32768x64 k=f16:4096x8x7x64 v=same:k");
  check_plans_everywhere(
      "attention_bwd q=bf16:1x32x2097152x128 k=bf16:1x8x2097152x128 v=same:k causal=top_left");
}

static size_t workspace_for(const kiln_device *device, const char *op, int tokens) {
  kiln_problem *problem =
      problem_of("%s q=bf16:1x8x%dx64 k=bf16:1x2x%dx64 v=same:k", op, tokens, tokens);
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_plan_best((kiln_device *)device, problem, NULL, &plan));
  const size_t bytes = kiln_plan_describe(plan)->workspace_bytes;
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
  return bytes;
}

/* One head's scores would take 64 GiB. */
TEST(the_workspace_does_not_hold_the_scores) {
  enum { TOKENS = 1 << 17 };
  for (size_t t = 0; kiln_target_at(t); t++) {
    kiln_device *device = NULL;
    CHECK_OK(kiln_device_open_target(kiln_target_at(t), &device));
    const size_t each = 4096 + 2048 * (size_t)(kiln_device_describe(device)->level
                                                   ? kiln_device_describe(device)->units
                                                   : 8);
    CHECK(workspace_for(device, "attention_fwd", TOKENS) <= TOKENS * each);
    CHECK(workspace_for(device, "attention_bwd", TOKENS) <= TOKENS * each);
    kiln_device_close(device);
  }
}
