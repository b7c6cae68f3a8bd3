#include "choice/autotune.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "kiln/error.h"
#include "plan.h"
#include "timing/timer.h"

/* After a single run each, there is a round for each of these: who is within so many times the
 * leader's time is timed again. Rounds take turns so that a change of clock favours nobody. */
static const double margins[] = {4, 1.25, 1.08};

typedef struct candidate {
  kiln_plan *plan;
  double once_us; /* of its single run, whose data may have been in the cache */
  double best_us;
} candidate;

typedef struct autotuner {
  candidate *candidates;
  size_t count;
  kiln_timer *timer;
  double budget_us; /* for one timing */
} autotuner;

static kiln_status plan_candidates(kiln_device *device, kiln_problem *problem,
                                   const kiln_options *options, autotuner *tuner) {
  size_t supporting = 0;
  KILN_TRY(kiln_rank(device, problem, options, NULL, 0, &supporting));
  const size_t count = supporting < options->time_top ? supporting : (size_t)options->time_top;
  kiln_candidate *ranked = calloc(count, sizeof *ranked);
  tuner->candidates = calloc(count, sizeof *tuner->candidates);
  kiln_status status = ranked && tuner->candidates
                           ? kiln_rank(device, problem, options, ranked, count, &supporting)
                           : KILN_NO_MEMORY();
  for (size_t i = 0; i < count && status == KILN_OK; i++, tuner->count++)
    status =
        kiln_plan_make(device, problem, options, ranked[i].instance, &tuner->candidates[i].plan);
  free(ranked);
  return status;
}

/* A tie goes to the better estimate. */
static const candidate *leader_of(const autotuner *tuner) {
  const candidate *leader = tuner->candidates;
  for (const candidate *c = leader; c < tuner->candidates + tuner->count; c++)
    leader = c->best_us < leader->best_us ? c : leader;
  return leader;
}

static kiln_status run_round(autotuner *tuner, double margin, bool first) {
  const double limit_us = leader_of(tuner)->best_us * margin;
  /* The same for all: it sets the number of runs, and so each one's share of the timer's cost. */
  const double once_us = leader_of(tuner)->once_us;
  for (candidate *c = tuner->candidates; c < tuner->candidates + tuner->count; c++) {
    double time_us = INFINITY;
    /* The model's favourite is not dropped after one run. */
    if (c->best_us <= limit_us || (first && c == tuner->candidates))
      KILN_TRY(kiln_timer_measure(tuner->timer, c->plan, once_us, tuner->budget_us, &time_us));
    c->best_us = first ? time_us : fmin(c->best_us, time_us);
  }
  return KILN_OK;
}

/* This runs inside the caller's program, so it is sparing. The host promises more memory than it
 * has, and ends the process that uses it all. */
static kiln_timer_limits limits_of(const kiln_device *device) {
  const double host_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  return (kiln_timer_limits){.rotated_bytes = 256 << 20,
                             .total_bytes =
                                 device->target->family == KILN_CPU ? host_bytes / 4 : 0x1p48};
}

static kiln_status time_candidates(kiln_device *device, kiln_problem *problem, autotuner *tuner) {
  /* An empty problem takes no time. */
  if (tuner->candidates[0].plan->info.launch_count == 0)
    return KILN_OK;
  KILN_TRY(kiln_timer_create_within(device, problem, 0, limits_of(device), &tuner->timer));
  for (candidate *c = tuner->candidates; c < tuner->candidates + tuner->count; c++) {
    KILN_TRY(kiln_timer_once(tuner->timer, c->plan, &c->once_us));
    c->best_us = c->once_us;
  }
  for (size_t round = 0; round < sizeof margins / sizeof margins[0]; round++)
    KILN_TRY(run_round(tuner, margins[round], round == 0));
  return KILN_OK;
}

kiln_status kiln_autotune(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                          const kiln_instance **winner, double *microseconds) {
  KILN_TRY(kiln_check_real(device));
  autotuner tuner = {.budget_us = device->target->family == KILN_CPU ? 3000 : 750};
  kiln_status status = plan_candidates(device, problem, options, &tuner);
  if (status == KILN_OK)
    status = time_candidates(device, problem, &tuner);
  if (status == KILN_OK) {
    *winner = leader_of(&tuner)->plan->info.instance;
    *microseconds = leader_of(&tuner)->best_us;
  }
  kiln_timer_destroy(tuner.timer);
  for (size_t i = 0; i < tuner.count; i++)
    kiln_plan_destroy(tuner.candidates[i].plan);
  free(tuner.candidates);
  return status;
}
