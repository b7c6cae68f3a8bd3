/* Attention on chosen data, by every instance that supports each problem. */
#include <stdlib.h>

#include "kernels/patterns.h"

enum { D = 32 };

/* The first has matrix-core instances on a GPU. */
#define EACH_TYPE(type) for (const char *type = "bf16"; type; type = *type == 'b' ? "f32" : NULL)

static kiln_string one_head(const char *direction, const char *type, int queries, int keys,
                            const char *more) {
  return kiln_format("attention_%s q=%s:1x1x%dx%d k=%s:1x1x%dx%d v=%s:1x1x%dx%d %s", direction,
                     type, queries, D, type, keys, D, type, keys, D, more);
}

static const pattern no_q = {"q", {{0, 1}}}, no_k = {"k", {{0, 1}}};

TEST(causal_masks_align_to_either_corner) {
  const pattern v = {"v", {{10, D}, {20, D}}};
  EACH_TYPE (type) {
    CHECK_VALUES(one_head("fwd", type, 3, 2, "causal=bottom_right").text, 1e-6, no_q, no_k, v,
                 {"o", {{0, D}, {10, D}, {15, D}}}, {"lse", {{-INFINITY, 1}, {0, 1}, {M_LN2, 1}}});
    CHECK_VALUES(one_head("fwd", type, 3, 2, "causal=top_left").text, 1e-6, no_q, no_k, v,
                 {"o", {{10, D}, {15, 2 * D}}});
  }
}

TEST(a_window_stands_at_the_bottom_right) {
  EACH_TYPE (type)
    CHECK_VALUES(one_head("fwd", type, 2, 4, "window=1,0").text, 0, no_q,
                 {"v", {{1, D}, {2, D}, {4, D}, {8, D}}}, {"o", {{3, D}, {6, D}}});
}

TEST(a_row_that_sees_nothing_gives_zero) {
  const pattern v = {"v", {{2, D}, {6, D}}}, o = {"o", {{0, 1}}}, lse = {"lse", {{-INFINITY, 1}}};
  EACH_TYPE (type) {
    CHECK_VALUES(one_head("fwd", type, 1, 2, "mask=bool:2").text, 0, v, {"mask", {{0, 1}}}, o, lse);
    CHECK_VALUES(one_head("fwd", type, 1, 2, "mask=f32:2 sinks=f32").text, 0, v,
                 {"mask", {{-INFINITY, 1}}}, {"sinks", {{3, 1}}}, o, {"lse", {{3, 1}}});
    CHECK_VALUES(one_head("bwd", type, 1, 2, "mask=bool:2").text, 0, {"mask", {{0, 1}}}, o, lse,
                 {"dq", {{0, 1}}}, {"dk", {{0, 1}}}, {"dv", {{0, 1}}});
  }
}

/* Models mask with the lowest finite number, which swallows the scores and hides nothing. */
TEST(a_mask_of_the_lowest_number_gives_the_mean) {
  EACH_TYPE (type)
    CHECK_VALUES(one_head("fwd", type, 1, 2, "mask=f32:2").text, 0, {"v", {{2, D}, {6, D}}},
                 {"mask", {{-0x1.fffffep127, 1}}}, {"o", {{4, 1}}});
}

TEST(a_sink_takes_its_share) {
  EACH_TYPE (type)
    CHECK_VALUES(one_head("fwd", type, 1, 3, "sinks=f32").text, 1e-6, no_q, {"v", {{8, 1}}},
                 {"sinks", {{0, 1}}}, {"o", {{6, 1}}}, {"lse", {{2 * M_LN2, 1}}});
}

TEST(far_more_queries_than_keys) {
  const pattern v = {"v", {{2, 1}}}, dout = {"do", {{1, 1}}}, dq = {"dq", {{0, 1}}},
                dk = {"dk", {{0, 1}}};
  EACH_TYPE (type) {
    CHECK_VALUES(one_head("bwd", type, 70, 1, "causal=bottom_right").text, 0, no_q, v, dout,
                 {"o", {{0, 69 * D}, {2, D}}}, {"lse", {{-INFINITY, 69}, {0, 1}}}, dq, dk,
                 {"dv", {{1, 1}}});
    CHECK_VALUES(one_head("bwd", type, 70, 1, "causal=top_left").text, 0, no_q, v, dout,
                 {"o", {{2, 1}}}, {"lse", {{0, 1}}}, dq, dk, {"dv", {{70, 1}}});
  }
}

TEST(unused_slots_of_a_page_change_nothing) {
  const double unused[] = {0, NAN, INFINITY};
  EACH_TYPE (type)
    for (int i = 0; i < COUNT(unused); i++)
      CHECK_VALUES(one_head("fwd", type, 1, 16, "block_table=i32:1x1 seqlens_k=i32").text, 0, no_q,
                   {"seqlens_k", {{3, 1}}}, {"k", {{1, 3 * D}, {unused[i], 13 * D}}},
                   {"v", {{1, D}, {2, D}, {3, D}, {unused[i], 13 * D}}}, {"o", {{2, 1}}});
}

static kiln_string packed(const char *direction, const char *type, int queries, int keys, int heads,
                          int dim, int sequences) {
  return kiln_format("attention_%s q=%s:%dx%dx%d k=%s:%dx%dx%d v=%s:%dx%dx%d cu_seqlens_q=i32:%d "
                     "cu_seqlens_k=i32:%d",
                     direction, type, queries, heads, dim, type, keys, heads, dim, type, keys,
                     heads, dim, sequences + 1, sequences + 1);
}

TEST(packed_sequences_may_be_empty) {
  const pattern queries = {"cu_seqlens_q", {{0, 2}, {2, 1}, {3, 1}}},
                keys = {"cu_seqlens_k", {{0, 1}, {3, 1}, {5, 2}}}, v = {"v", {{4, 1}}},
                o = {"o", {{4, 2 * D}, {0, D}}}, lse = {"lse", {{M_LN2, 2}, {-INFINITY, 1}}};
  EACH_TYPE (type) {
    CHECK_VALUES(packed("fwd", type, 3, 5, 1, D, 3).text, 1e-6, queries, keys, no_q, v, o, lse);
    CHECK_VALUES(packed("bwd", type, 3, 5, 1, D, 3).text, 1e-6, queries, keys, no_q, v, o, lse,
                 {"do", {{1, 1}}}, {"dq", {{0, 1}}}, {"dk", {{0, 1}}},
                 {"dv", {{0, 3 * D}, {1, 2 * D}}});
  }
}

static void clear_second_head(trial *on) {
  const int dout = kiln_input_named(&on->host, "do");
  const kiln_operand *tensor = on->info->inputs[dout];
  for (int64_t i = 0; i < tensor->elements; i++)
    if (i / tensor->shape[2] % 2)
      set_input(on, dout, i, 0);
}

static void check_second_head(trial *on) {
  for (int output = 0; output < 3; output++) {
    const kiln_operand *tensor = on->info->outputs[output];
    for (int64_t i = 0; i < tensor->elements; i++)
      CHECK(i / tensor->shape[2] % 2 == 0 || get_output(on, output, i) == 0);
  }
}

TEST(a_padded_head_leaves_its_neighbour_alone) {
  const int dims[] = {40, 72, 80, 96, 224};
  for (int i = 0; i < COUNT(dims); i++)
    verify_line(packed("bwd", "bf16", 3, 4, 2, dims[i], 1).text, clear_second_head,
                check_second_head);
}

TEST(lengths_and_pages_are_clamped) {
  EACH_TYPE (type)
    CHECK_VALUES(kiln_format("attention_fwd q=%s:3x1x1x%d k=%s:2x1x16x%d v=%s:2x1x16x%d "
                             "block_table=i32:3x2 seqlens_k=i32",
                             type, D, type, D, type, D)
                     .text,
                 0, no_q, {"v", {{2, 16 * D}, {6, 16 * D}}},
                 {"seqlens_k", {{INT32_MAX, 1}, {INT32_MIN, 1}, {16, 1}}},
                 {"block_table", {{-1, 1}, {2, 1}, {0, 2}, {INT32_MAX, 2}}},
                 {"o", {{4, D}, {0, D}, {6, D}}});
}

static void check_guards(trial *on, buffer *memory) {
  CHECK_SUCCEEDS(buffer_fetch(on->device, memory));
  for (size_t i = 0; i < GUARD_BYTES; i++)
    CHECK_THAT(memory->after[i] == memory->poison &&
                   memory->after[memory->bytes - 1 - i] == memory->poison,
               "%s: a guard zone of %s changed", on->info->line, memory->tensor->name);
}

/* Such offsets have no right result. The sanitizers see to the reads. */
static void run_with_offsets(const char *line, const double offsets[4]) {
  kiln_problem *problem = problem_of("%s", line);
  kiln_candidate ranked[64];
  size_t count = 0;
  trial on;
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  for (int i = 0; i < 4; i++) {
    set_input(&on, kiln_input_named(&on.host, "cu_seqlens_q"), i, offsets[i]);
    set_input(&on, kiln_input_named(&on.host, "cu_seqlens_k"), 3 - i, offsets[i]);
  }
  CHECK_OK(kiln_rank(on.device, problem, NULL, ranked, COUNT(ranked), &count));
  for (size_t i = 0; i < count; i++) {
    kiln_plan *plan = NULL;
    CHECK_OK(kiln_plan_named(on.device, problem, NULL, ranked[i].instance->info.name, &plan));
    CHECK_SUCCEEDS(trial_run(&on, plan));
    for (int output = 0; output < on.info->output_count; output++)
      check_guards(&on, on.outputs[output]);
    check_guards(&on, &on.workspace);
    kiln_plan_destroy(plan);
  }
  trial_destroy(&on);
  kiln_problem_destroy(problem);
}

TEST(wrong_offsets_lead_nowhere_outside) {
  const double offsets[][4] = {{INT32_MIN, 7, INT32_MAX, 3}, {9, 2, 25, 40}};
  for (int i = 0; i < 2 * COUNT(offsets); i++)
    run_with_offsets(packed(i % 2 ? "bwd" : "fwd", "bf16", 20, 30, 1, D, 3).text, offsets[i / 2]);
}

static void *gradients_of(trial *on, const kiln_plan *plan, size_t *bytes) {
  char *all = NULL;
  CHECK_SUCCEEDS(trial_run(on, plan));
  *bytes = 0;
  for (int output = 0; output < on->info->output_count; output++) {
    const buffer *memory = on->outputs[output];
    char *longer = realloc(all, *bytes + memory->bytes);
    CHECK(longer);
    all = longer;
    CHECK_OK(kiln_download(on->device, all + *bytes, memory->device, memory->bytes));
    *bytes += memory->bytes;
  }
  return all;
}

/* One key head, so that threads and blocks must share its gradients. */
TEST(backward_repeats_bit_for_bit) {
  const int tokens = is_simulated() ? 70 : 400;
  kiln_problem *problem =
      problem_of("attention_bwd q=bf16:1x4x%dx32 k=bf16:1x1x%dx32 v=bf16:1x1x%dx32 "
                 "dq=f32 dk=f32 dv=f32 sinks=f32 causal=top_left",
                 tokens, tokens, tokens);
  kiln_plan *plan = NULL;
  trial on;
  size_t bytes = 0;
  CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  void *first = gradients_of(&on, plan, &bytes);
  for (int run = 0; run < 3; run++) {
    void *again = gradients_of(&on, plan, &bytes);
    CHECK(memcmp(first, again, bytes) == 0);
    free(again);
  }
  CHECK_SUCCEEDS(verify(&on));
  free(first);
  trial_destroy(&on);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}
