/* What GEMM's problems infer and refuse, how they are planned, and what their verifier catches. */
#include <pthread.h>
#include <stdlib.h>

#include "support/sweep.h"

TEST(what_is_left_out_is_inferred) {
  check_printed("gemm a=f16:2x3@1,0 b=f16:3x4",
                "gemm a=f16:2x3@1,0 b=f16:3x4 d=f16:2x4 alpha=1 beta=0");
  check_printed("gemm a=i8:5x1x2x3 b=i8:6x3x4 c=i32:4",
                "gemm a=i8:5x1x2x3 b=i8:6x3x4 c=i32:4 d=i32:5x6x2x4 alpha=1 beta=1");
  check_printed(
      "gemm a=bf16:2x3 b=bf16:3x4 d=f32 epilogue=bias_relu store=atomic_add",
      "gemm a=bf16:2x3 b=bf16:3x4 epilogue.bias=f32:4 d=f32:2x4 epilogue=bias_relu store=atomic_add alpha=1 beta=0");
  check_printed(
      "gemm a=f32:2x3 b=f32:3x4 c=f32 d=same:c epilogue=scale epilogue.alpha=2",
      "gemm a=f32:2x3 b=f32:3x4 c=f32:2x4 d=same:c epilogue=scale alpha=1 beta=1 epilogue.alpha=2");
}

TEST(mistakes_are_named) {
  const char *const cases[][2] = {
      {"gemm a=f32:2x3", "b is missing"},
      {"gemm a=f32:3 b=f32:3x4", "a has the shape 3, but should be M x K"},
      {"gemm a=f32:2x3 b=f32:4x5", "disagree on K: 3 against 4"},
      {"gemm a=f32:2x2x3 b=f32:5x3x4", "do not broadcast: 2 against 5"},
      {"gemm a=f32:2x3 b=f32:3x4 c=f32:2",
       "c has the shape 2, but should broadcast to the product's, 2x4"},
      {"gemm a=f32:2x3 b=f32:3x4 d=f32:4x2", "d has the shape 4x2, but the product's is 2x4"},
      {"gemm a=f32:2x3 b=f32:3x4 beta=2", "there is no c"},
      {"gemm a=f32:2x3 b=f32:3x4 store=add", "set, atomic_add"},
      {"gemm a=f32:2x3 b=f32:3x4 epilogue=sum_diff", "an epilogue has one output"},
      {"gemm a=f32:2x3 b=f32:3x4 epilogue=bias_relu epilogue.bias=f32:3",
       "epilogue.bias has the shape 3"},
      {"gemm a=f32:4x4 b=f32:4x4 d=same:a", "d overlaps a"},
      {"gemm a=f32:4x4 b=f32:4x4 c=same:b d=same:c", "d overlaps b"},
      {"gemm a=f32:4x4 b=f32:4x4 c=f32:4x4 d=same:c store=atomic_add", "d may be no other input"},
      {"gemm a=f32:1099511627776x1 b=f32:1x1099511627776", "d is too large"}};
  for (int i = 0; i < COUNT(cases); i++) {
    kiln_problem *problem = NULL;
    CHECK_FAILS(kiln_problem_parse(cases[i][0], &problem), KILN_INVALID, cases[i][1]);
  }
}

static kiln_plan *plan_of(kiln_store store, int64_t side) {
  const kiln_tensor_desc square = {.type = KILN_F32, .rank = 2, .shape = (int64_t[]){side, side}};
  kiln_problem *problem = NULL;
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_problem_gemm(&(kiln_gemm){.a = square, .b = square, .store = store}, &problem));
  CHECK_OK(kiln_plan_best(test_device(), problem, &(kiln_options){.limit_workspace = true}, &plan));
  kiln_problem_destroy(problem);
  return plan;
}

TEST(a_run_checks_its_pointers) {
  _Alignas(KILN_ALIGNMENT) float a[64] = {1, 2, 3, 4}, d[64];
  kiln_plan *sets = plan_of(KILN_STORE_SET, 2), *adds = plan_of(KILN_STORE_ATOMIC_ADD, 2);
  CHECK_OK(kiln_run(sets, &(kiln_args){.inputs = {a, a}, .outputs = {d}}, NULL, NULL));
  CHECK(d[0] == 7 && d[1] == 10 && d[2] == 15 && d[3] == 22);
  CHECK_FAILS(kiln_run(sets, &(kiln_args){.inputs = {d, a}, .outputs = {d}}, NULL, NULL),
              KILN_INVALID, "d overlaps a");
  CHECK_FAILS(kiln_run(sets,
                       &(kiln_args){.inputs = {a, a}, .outputs = {d}, .scalars = (double[]){1, 1}},
                       NULL, NULL),
              KILN_INVALID, "beta = 1");
  CHECK_FAILS(kiln_run(adds, &(kiln_args){.inputs = {a, a, a}, .outputs = {d}}, NULL, NULL),
              KILN_INVALID, "inputs[2] must be the same pointer");
  kiln_plan_destroy(sets);
  kiln_plan_destroy(adds);
}

enum { SIDE = 8, ADDITIONS = 2000 };
static _Alignas(KILN_ALIGNMENT) float ones[SIDE * SIDE], total[SIDE * SIDE];

static void *add_often(void *plan) {
  for (int i = 0; i < ADDITIONS; i++)
    CHECK_OK(kiln_run(plan, &(kiln_args){.inputs = {ones, ones, total}, .outputs = {total}}, NULL,
                      NULL));
  return NULL;
}

TEST(atomic_adds_from_two_threads_all_count) {
  for (int i = 0; i < COUNT(ones); i++)
    ones[i] = 1;
  kiln_plan *plan = plan_of(KILN_STORE_ATOMIC_ADD, SIDE);
  pthread_t other;
  CHECK(pthread_create(&other, NULL, add_often, plan) == 0);
  add_often(plan);
  CHECK(pthread_join(other, NULL) == 0);
  for (int i = 0; i < COUNT(total); i++)
    CHECK_EQUAL(total[i], 2 * ADDITIONS * SIDE);
  kiln_plan_destroy(plan);
}

TEST(huge_problems_keep_to_hips_grid) {
  const char *const lines[] = {"gemm a=bf16:4194432x48 b=bf16:48x256",
                               "gemm a=f16:65536x8x64 b=f16:65536x64x8",
                               "gemm a=f32:9530399x4 b=f32:4x4",
                               "gemm a=f16:5000000000x8x8 b=f16:5000000000x8x8",
                               "gemm a=f32:1x40000000000 b=f32:40000000000x1",
                               "gemm a=f32:200000000x4 b=f32:4x200000000"};
  for (int i = 0; i < COUNT(lines); i++)
    check_plans_everywhere(lines[i]);
}

/* Runs the problem with one term of d[0] missing, and verifies it against the whole. */
static void check_dropped_term(const char *line) {
  kiln_problem *problem = problem_of("%s", line);
  kiln_plan *plan = NULL;
  trial on;
  CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
  CHECK_SUCCEEDS(trial_create(test_device(), problem, &(trial_data){0}, &on));
  set_input(&on, 0, 0, 0);
  set_input(&on, 1, 0, 1);
  CHECK_SUCCEEDS(trial_run(&on, plan));
  set_input(&on, 0, 0, 1);
  CHECK_EQUAL(verify(&on), FAILED);
  CHECK_MENTIONS(last_failure(), "a stray write changed the input a");
  CHECK_SUCCEEDS(buffer_reset(on.device, on.inputs[0]));
  CHECK_EQUAL(verify(&on), FAILED);
  CHECK_MENTIONS(last_failure(), "d[0,0] is ");
  trial_destroy(&on);
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

TEST(the_verifier_misses_no_term) {
  check_dropped_term("gemm a=f16:3x133 b=f16:133x5");
  check_dropped_term("gemm a=f32:2x16384 b=f32:16384x2");
  check_dropped_term("gemm a=f16:2x500000 b=f16:500000x2");
  check_dropped_term("gemm a=f64:2x100000 b=f64:100000x2 epilogue=add");
  check_dropped_term("gemm a=i8:2x100000 b=i8:100000x2");
}
