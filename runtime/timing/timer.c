#include "timing/timer.h"

#include <math.h>
#include <stdlib.h>

#include "kiln/error.h"
#include "plan.h"
#include "problem/problem.h"
#include "timing/buffers.h"

enum { MOST_SETS = 256, MOST_SAMPLES = 7, MOST_RUNS = 1024, SHORT_ROUND = 32 };

struct kiln_timer {
  kiln_problem *problem;
  kiln_buffers buffers; /* runs take the sets in turn, so as not to find their data in the cache */
  int next_set;
  bool cached; /* even all the sets fit in the cache */
  void *workspace;
  size_t workspace_bytes;
  double spare_bytes; /* the most that the workspace may take */
};

static kiln_status over_limit(const kiln_device *device, double bytes) {
  return KILN_FAIL(KILN_OUT_OF_MEMORY, "%.0f bytes of buffers are more than %s can spare", bytes,
                   device->name);
}

kiln_status kiln_timer_create_within(kiln_device *device, kiln_problem *problem, uint64_t seed,
                                     kiln_timer_limits limits, kiln_timer **timer) {
  KILN_NOT_NULL(timer);
  *timer = NULL;
  KILN_TRY(kiln_check_real(device));
  KILN_CHECK(problem, "the problem is NULL");
  const double cache = (double)device->info.cache_bytes;
  const double set_bytes = kiln_buffers_set_bytes(&problem->info);
  const double sets =
      fmax(1, fmin(ceil(fmin(3 * cache, limits.rotated_bytes) / set_bytes), MOST_SETS));
  if (sets * set_bytes > limits.total_bytes)
    return over_limit(device, sets * set_bytes);
  kiln_timer *made = malloc(sizeof *made);
  if (!made)
    return KILN_NO_MEMORY();
  *made = (kiln_timer){.problem = kiln_problem_retain(problem),
                       .buffers = {.device = kiln_device_retain(device),
                                   .source = problem,
                                   .problem = &problem->info,
                                   .seed = seed,
                                   .set_count = (int)sets},
                       .cached = sets * set_bytes < cache / 2,
                       .spare_bytes = limits.total_bytes - sets * set_bytes};
  const kiln_status status = kiln_buffers_allocate(&made->buffers);
  if (status != KILN_OK)
    kiln_timer_destroy(made);
  *timer = status == KILN_OK ? made : NULL;
  return status;
}

kiln_status kiln_timer_create(kiln_device *device, kiln_problem *problem, uint64_t seed,
                              kiln_timer **timer) {
  return kiln_timer_create_within(device, problem, seed, (kiln_timer_limits){INFINITY, INFINITY},
                                  timer);
}

void kiln_timer_destroy(kiln_timer *timer) {
  if (!timer)
    return;
  kiln_free(timer->buffers.device, timer->workspace);
  kiln_buffers_free(&timer->buffers);
  kiln_device_close(timer->buffers.device);
  kiln_problem_destroy(timer->problem);
  free(timer);
}

static kiln_status reserve_workspace(kiln_timer *timer, size_t bytes) {
  kiln_device *device = timer->buffers.device;
  if (bytes <= timer->workspace_bytes)
    return KILN_OK;
  if ((double)bytes > timer->spare_bytes)
    return over_limit(device, (double)bytes);
  kiln_free(device, timer->workspace);
  timer->workspace_bytes = 0;
  KILN_TRY(kiln_alloc(device, bytes, &timer->workspace));
  timer->workspace_bytes = bytes;
  return KILN_OK;
}

static kiln_status take_samples(kiln_timer *timer, const kiln_plan *plan, int runs, int samples,
                                double *microseconds) {
  const kiln_buffers *buffers = &timer->buffers;
  KILN_NOT_NULL(plan);
  KILN_CHECK(plan->device == buffers->device && plan->problem == timer->problem,
             "the plan is for another device or problem than the timer");
  KILN_TRY(reserve_workspace(timer, plan->info.workspace_bytes));
  KILN_TRY(kiln_buffers_refresh(buffers));
  /* The next timing starts with the sets that were used longest ago. One sample warms up. */
  const kiln_args *sets = buffers->sets + timer->next_set;
  timer->next_set = (timer->next_set + runs * (samples + 1)) % buffers->set_count;
  return kiln_time(plan, sets, buffers->set_count, timer->workspace, runs, samples, microseconds);
}

kiln_status kiln_timer_once(kiln_timer *timer, const kiln_plan *plan, double *microseconds) {
  KILN_NOT_NULL(timer);
  return take_samples(timer, plan, 1, 1, microseconds);
}

kiln_status kiln_timer_measure(kiln_timer *timer, const kiln_plan *plan, double once_us,
                               double budget_us, double *microseconds) {
  KILN_NOT_NULL(timer);
  KILN_CHECK(budget_us > 0, "kiln_timer_measure: budget_us = %g is not positive", budget_us);
  /* A graph replays the same runs, so it must hold every set, unless they all stay in the cache:
   * then it need only hide its own launch. For long runs the cache matters too little to be worth
   * a whole round. On the CPU the samples take turns. */
  const double run_us = fmin(fmax(once_us, 0.1), 1e12);
  const bool long_runs = run_us > 1e3 || (run_us > budget_us && run_us > 100);
  const int round = long_runs || timer->buffers.device->target->family == KILN_CPU ? 1
                    : timer->cached ? SHORT_ROUND
                                    : timer->buffers.set_count;
  const double wanted = fmin(budget_us / MOST_SAMPLES / run_us, MOST_RUNS);
  const int runs = (int)fmax(ceil(wanted / round), 1) * round;
  const int samples = (int)fmin(ceil(budget_us / runs / run_us), MOST_SAMPLES) | 1;
  return take_samples(timer, plan, runs, samples, microseconds);
}
