#include "choice/race.h"

#include <math.h>
#include <stdlib.h>

#include "choice/scratch.h"
#include "error.h"
#include "plan.h"

enum { SAMPLES = 3, MOST_RUNS = 256 };

/* After a single run each, there is a round for each of these: who is within so many times the
 * leader's time is timed again. Rounds take turns so that a change of clock favours nobody. */
static const double margins[] = {4, 1.25, 1.08};

typedef struct runner {
  kiln_plan *plan;
  double once_us; /* of its single run, whose data may have been in the cache */
  double best_us;
} runner;

typedef struct race {
  runner *runners;
  size_t count;
  kiln_scratch scratch;
} race;

static kiln_status line_up(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                           race *field) {
  size_t supporting = 0;
  KILN_TRY(kiln_rank(device, problem, options, NULL, 0, &supporting));
  const size_t count = supporting < options->time_top ? supporting : (size_t)options->time_top;
  kiln_candidate *ranked = calloc(count, sizeof *ranked);
  field->runners = calloc(count, sizeof *field->runners);
  kiln_status status = ranked && field->runners
                           ? kiln_rank(device, problem, options, ranked, count, &supporting)
                           : KILN_NO_MEMORY();
  for (size_t i = 0; i < count && status == KILN_OK; i++, field->count++)
    status = kiln_plan_make(device, problem, options, ranked[i].instance, &field->runners[i].plan);
  free(ranked);
  return status;
}

static kiln_status measure(const kiln_scratch *scratch, const kiln_plan *plan, int runs,
                           int samples, double *microseconds) {
  KILN_TRY(kiln_scratch_refresh(scratch));
  return kiln_time(plan, scratch->sets, scratch->set_count, scratch->workspace, runs, samples,
                   microseconds);
}

/* Whole turns through the sets, since a graph replays the same runs. On the CPU, samples carry on
 * from set to set, and long runs gain too little from the cache to be worth a whole turn. */
static int runs_for(const kiln_scratch *scratch, double once_us) {
  const bool cpu = scratch->device->target->family == KILN_CPU;
  const double sample_us = cpu ? 1000 : 250;
  const int turn = cpu && once_us > sample_us ? 1 : scratch->set_count;
  return (int)ceil(fmin(sample_us / fmax(once_us, 0.1), MOST_RUNS) / turn) * turn;
}

/* A tie goes to the better estimate. */
static const runner *leader_of(const race *field) {
  const runner *leader = field->runners;
  for (const runner *r = leader; r < field->runners + field->count; r++)
    leader = r->best_us < leader->best_us ? r : leader;
  return leader;
}

static kiln_status run_round(race *field, double margin, bool first) {
  const double limit_us = leader_of(field)->best_us * margin;
  /* The same for all, since a launch's share of the timer's cost depends on it. */
  const int runs = runs_for(&field->scratch, leader_of(field)->once_us);
  for (runner *r = field->runners; r < field->runners + field->count; r++) {
    double time_us = INFINITY;
    /* The model's favourite is not dropped on the word of one run. */
    if (r->best_us <= limit_us || (first && r == field->runners))
      KILN_TRY(measure(&field->scratch, r->plan, runs, SAMPLES, &time_us));
    r->best_us = first ? time_us : fmin(r->best_us, time_us);
  }
  return KILN_OK;
}

static kiln_status run(kiln_device *device, const kiln_problem *problem, race *field) {
  /* An empty problem takes no time. */
  if (field->runners[0].plan->info.launch_count == 0)
    return KILN_OK;
  size_t workspace = 0;
  for (const runner *r = field->runners; r < field->runners + field->count; r++)
    if (r->plan->info.workspace_bytes > workspace)
      workspace = r->plan->info.workspace_bytes;
  KILN_TRY(kiln_scratch_create(device, problem, workspace, &field->scratch));
  for (runner *r = field->runners; r < field->runners + field->count; r++) {
    KILN_TRY(measure(&field->scratch, r->plan, 1, 1, &r->once_us));
    r->best_us = r->once_us;
  }
  for (size_t round = 0; round < sizeof margins / sizeof margins[0]; round++)
    KILN_TRY(run_round(field, margins[round], round == 0));
  return KILN_OK;
}

kiln_status kiln_race(kiln_device *device, kiln_problem *problem, const kiln_options *options,
                      const kiln_instance **winner, double *microseconds) {
  KILN_TRY(kiln_check_real(device));
  race field = {0};
  kiln_status status = line_up(device, problem, options, &field);
  if (status == KILN_OK)
    status = run(device, problem, &field);
  if (status == KILN_OK) {
    *winner = leader_of(&field)->plan->info.instance;
    *microseconds = leader_of(&field)->best_us;
  }
  kiln_scratch_free(&field.scratch);
  for (size_t i = 0; i < field.count; i++)
    kiln_plan_destroy(field.runners[i].plan);
  free(field.runners);
  return status;
}
