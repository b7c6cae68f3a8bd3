/* What kiln_run checks, and what it promises. */
/* ctest: on=cpus,gpus */
#include <pthread.h>

#include "support/sweep.h"

enum { SIDE = 16, SIZE = SIDE * SIDE };

static kiln_plan *plan_of(const char *line) {
  kiln_problem *problem = problem_of("%s", line);
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_plan_best(test_device(), problem, NULL, &plan));
  kiln_problem_destroy(problem);
  return plan;
}

/* Three arrays' worth of 0, 1, 2, ... */
static float *counting(void) {
  float values[3 * SIZE];
  for (int i = 0; i < COUNT(values); i++)
    values[i] = (float)i;
  void *memory = NULL;
  CHECK_OK(kiln_alloc(test_device(), sizeof values, &memory));
  CHECK_OK(kiln_upload(test_device(), memory, values, sizeof values));
  return memory;
}

static float fetch(const float *at) {
  float value = 0;
  CHECK_OK(kiln_wait(test_device(), NULL));
  CHECK_OK(kiln_download(test_device(), &value, at, sizeof value));
  return value;
}

TEST(only_an_exact_overlap_is_allowed) {
  float *a = counting(), *b = a + SIZE;
  kiln_plan *turned = plan_of("elementwise fn=add a=f32:16x16 b=f32:16x16@1,0");
  CHECK_FAILS(kiln_run(turned, &(kiln_args){.inputs = {a, a}, .outputs = {a}}, NULL, NULL),
              KILN_INVALID, "y overlaps b");
  CHECK_EQUAL(fetch(a + 1), 1);
  kiln_plan *plain = plan_of("elementwise fn=add a=f32:16x16 b=f32:16x16");
  CHECK_FAILS(
      kiln_run(plain, &(kiln_args){.inputs = {a, b}, .outputs = {b + SIZE - 64}}, NULL, NULL),
      KILN_INVALID, "y overlaps b");
  CHECK_OK(kiln_run(plain, &(kiln_args){.inputs = {a, b}, .outputs = {a}}, NULL, NULL));
  CHECK_EQUAL(fetch(a + 5), SIZE + 10);
  kiln_plan_destroy(turned);
  kiln_plan_destroy(plain);
  kiln_free(test_device(), a);
}

TEST(interleaved_tensors_do_not_overlap) {
  float *x = counting();
  kiln_plan *plan = plan_of("elementwise fn=scale x=f32:16x8:16,1 y=f32:16x8:16,1+8 alpha=2");
  CHECK_OK(kiln_run(plan, &(kiln_args){.inputs = {x}, .outputs = {x + 8}}, NULL, NULL));
  CHECK_EQUAL(fetch(x + 25), 34);
  CHECK_FAILS(kiln_run(plan, &(kiln_args){.inputs = {x}, .outputs = {x + 12}}, NULL, NULL),
              KILN_INVALID, "y overlaps x");
  kiln_plan_destroy(plan);
  kiln_free(test_device(), x);
}

TEST(pointers_are_checked) {
  float *x = counting();
  kiln_plan *plan = plan_of("elementwise fn=copy x=f32:256"),
            *empty = plan_of("elementwise fn=copy x=f32:0x3");
  CHECK_FAILS(kiln_run(plan, &(kiln_args){.inputs = {x}}, NULL, NULL), KILN_INVALID, "y is NULL");
  CHECK_FAILS(
      kiln_run(plan, &(kiln_args){.inputs = {x}, .outputs = {(char *)(x + SIZE) + 2}}, NULL, NULL),
      KILN_INVALID, "not aligned to its 4-byte elements");
  /* A pointer that is less aligned than planned is refused, or else gives the right result. */
  if (kiln_run(plan, &(kiln_args){.inputs = {x + 1}, .outputs = {x + SIZE + 64}}, NULL, NULL) ==
      KILN_OK)
    CHECK_EQUAL(fetch(x + SIZE + 64), 1);
  else
    CHECK_MENTIONS(kiln_last_error(), "bytes that the plan relies on");
  CHECK_OK(kiln_run(empty, &(kiln_args){0}, NULL, NULL));
  CHECK_EQUAL(kiln_offset_of(x + 6, KILN_F32), 2);
  kiln_plan_destroy(plan);
  kiln_plan_destroy(empty);
  kiln_free(test_device(), x);
}

typedef struct caller {
  pthread_t thread;
  const kiln_plan *plan;
  float *x;
  double alpha;
} caller;

static void *run_with_own_scalar(void *argument) {
  const caller *self = argument;
  const kiln_args args = {
      .inputs = {self->x}, .outputs = {self->x + SIZE}, .scalars = &self->alpha};
  for (int i = 0; i < 20; i++)
    CHECK_OK(kiln_run(self->plan, &args, NULL, NULL));
  return NULL;
}

TEST(threads_share_a_plan) {
  kiln_plan *plan = plan_of("elementwise fn=scale x=f32:256 alpha=100");
  caller callers[4];
  for (int i = 0; i < COUNT(callers); i++) {
    callers[i] = (caller){.plan = plan, .x = counting(), .alpha = i + 2};
    CHECK(pthread_create(&callers[i].thread, NULL, run_with_own_scalar, &callers[i]) == 0);
  }
  for (int i = 0; i < COUNT(callers); i++) {
    CHECK(pthread_join(callers[i].thread, NULL) == 0);
    CHECK_EQUAL(fetch(callers[i].x + SIZE + 7), 7 * (i + 2));
    kiln_free(test_device(), callers[i].x);
  }
  kiln_plan_destroy(plan);
}

TEST(timing_runs_the_plan) {
  float *x = counting();
  kiln_plan *plan = plan_of("elementwise fn=scale x=f32:256 alpha=3");
  double microseconds = -1;
  CHECK_OK(kiln_time(plan, &(kiln_args){.inputs = {x}, .outputs = {x + SIZE}}, 1, NULL, 2, 3,
                     &microseconds));
  CHECK(microseconds >= 0);
  CHECK_EQUAL(fetch(x + SIZE + 7), 21);
  kiln_plan_destroy(plan);
  kiln_free(test_device(), x);
}

TEST(a_timer_takes_only_its_own_problems_plans) {
  kiln_device *device = test_device();
  kiln_problem *problem = problem_of("elementwise fn=scale x=f32:300+1 y=same:x alpha=1e30");
  kiln_problem *larger = problem_of("elementwise fn=scale x=f32:3000000");
  kiln_plan *plan = NULL, *other = NULL;
  kiln_timer *timer = NULL;
  CHECK_OK(kiln_plan_best(device, problem, NULL, &plan));
  CHECK_OK(kiln_plan_best(device, larger, NULL, &other));
  CHECK_OK(kiln_timer_create(device, problem, 1, &timer));
  double once_us = -1, time_us = -1;
  CHECK_OK(kiln_timer_once(timer, plan, &once_us));
  CHECK_OK(kiln_timer_measure(timer, plan, once_us, 10, &time_us));
  CHECK(once_us > 0 && time_us > 0);
  CHECK_FAILS(kiln_timer_once(timer, other, &once_us), KILN_INVALID, "another device or problem");
  CHECK_FAILS(kiln_timer_measure(timer, plan, once_us, 0, &time_us), KILN_INVALID, "budget_us");
  kiln_timer_destroy(timer);
  kiln_plan_destroy(plan);
  kiln_plan_destroy(other);
  kiln_problem_destroy(problem);
  kiln_problem_destroy(larger);
}
