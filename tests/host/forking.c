/* A fork while another thread is inside Kiln. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

static atomic_bool finished;

static void plan_once(const kiln_options *options) {
  kiln_problem *problem = problem_of("elementwise fn=copy x=f32:64");
  kiln_plan *plan = NULL;
  CHECK_OK(kiln_device_use_tuning(test_device(), NULL)); /* which empties the cache of choices */
  CHECK_OK(kiln_plan_best(test_device(), problem, options, &plan));
  kiln_plan_destroy(plan);
  kiln_problem_destroy(problem);
}

static void *keep_planning(void *options) {
  while (!finished)
    plan_once(options);
  return NULL;
}

static void fork_beside_planning(kiln_options options, int forks) {
  plan_once(&options);
  pthread_t planner;
  CHECK(pthread_create(&planner, NULL, keep_planning, &options) == 0);
  for (int i = 0; i < forks; i++) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);
      plan_once(&options);
      _exit(0);
    }
    int status = 0;
    CHECK(waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
  }
  finished = true;
  CHECK(pthread_join(planner, NULL) == 0);
}

TEST(a_child_plans_though_another_thread_was_planning) {
  fork_beside_planning((kiln_options){0}, 500);
}

TEST(a_child_times_though_another_thread_was_timing) {
  fork_beside_planning((kiln_options){.time_top = 2}, 10);
}
