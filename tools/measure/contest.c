#include "measure/contest.h"

#include <math.h>
#include <stdlib.h>

#include "check/verify.h"
#include "interrupt.h"
#include "io/choice.h"
#include "io/display.h"
#include "measure/final.h"

typedef struct heats {
  contest *of;
  const contest_rules *rules;
  double budget_us;
  timer clock;
  trial data; /* unused without verification */
  const entrant *best;
} heats;

outcome rank_all(const kiln_device *device, const kiln_problem *problem, kiln_candidate **ranked,
                 size_t *count) {
  *ranked = NULL;
  TRY_KILN(kiln_rank(device, problem, NULL, NULL, 0, count));
  *ranked = allocate(*count, sizeof **ranked);
  return from_kiln(kiln_rank(device, problem, NULL, *ranked, *count, count));
}

/* A tuning record, or timing, may pick another instance than the best estimate. */
static void put_first(kiln_candidate *ranked, size_t count, const kiln_instance *pick) {
  for (size_t i = count - 1; i > 0; i--) {
    if (ranked[i].instance == pick) {
      const kiln_candidate moved = ranked[i];
      ranked[i] = ranked[i - 1];
      ranked[i - 1] = moved;
    }
  }
}

static outcome enter(contest *to, const contest_rules *rules) {
  TRY_KILN(kiln_choose(to->device, to->problem, &rules->options, &to->choice));
  warn_of_choice(&to->choice);
  kiln_candidate *ranked = NULL;
  const outcome result = rank_all(to->device, to->problem, &ranked, &to->supporting);
  if (result == SUCCEEDED) {
    put_first(ranked, to->supporting, to->choice.instance);
    to->count = to->supporting < (uint64_t)rules->top ? to->supporting : (size_t)rules->top;
  }
  to->entrants = allocate(to->count, sizeof *to->entrants);
  for (size_t i = 0; i < to->count && result == SUCCEEDED; i++)
    to->entrants[i] = (entrant){.instance = ranked[i].instance,
                                .name = kiln_instance_describe(ranked[i].instance)->name,
                                .rank = i,
                                .estimate_us = ranked[i].estimate_us};
  free(ranked);
  return result;
}

/* Estimates and glances may all run long, so the best instance's own sets the bar too. */
static bool looks_hopeless(const heats *in, const entrant *one) {
  const double limit = in->rules->estimate_limit;
  return in->best && limit > 0 &&
         one->estimate_us > limit * fmax(in->best->time_us, in->best->estimate_us);
}

static bool is_slow(const heats *in, const entrant *one) {
  const double limit = in->rules->glance_limit;
  return in->best && limit > 0 &&
         one->glance_us > limit * fmax(in->best->time_us, in->best->glance_us);
}

static outcome glance(heats *in, const kiln_plan *plan, entrant *one) {
  TRY(timer_glance(&in->clock, plan, &one->glance_us));
  /* One run can meet a stall, or another process. */
  double again = one->glance_us;
  if (is_slow(in, one) && (is_cpu(in->of->device) || one->glance_us < 1e4))
    TRY(timer_glance(&in->clock, plan, &again));
  one->glance_us = fmin(one->glance_us, again);
  return SUCCEEDED;
}

static outcome run_heat(heats *in, const kiln_plan *plan, entrant *one) {
  TRY(glance(in, plan, one));
  if (is_slow(in, one)) {
    one->fate = SKIPPED_SLOW;
    one->time_us = one->glance_us;
    return SUCCEEDED;
  }
  if (in->rules->verify) {
    TRY(trial_run(&in->data, plan));
    TRY(verify(&in->data));
    one->verified = true;
  }
  /* Beside so long a run, a glance's own error is small. */
  if (one->glance_us > fmax(in->budget_us, 1e3))
    one->time_us = one->glance_us;
  else
    TRY(timer_measure(&in->clock, plan, one->glance_us, in->budget_us, &one->time_us));
  in->best = !in->best || one->time_us < in->best->time_us ? one : in->best;
  return SUCCEEDED;
}

static void try_entrant(heats *in, entrant *one) {
  if (looks_hopeless(in, one)) {
    one->fate = SKIPPED_ESTIMATE;
    return;
  }
  kiln_plan *plan = NULL;
  if (from_kiln(kiln_plan_named(in->of->device, in->of->problem, NULL, one->name, &plan)) !=
          SUCCEEDED ||
      run_heat(in, plan, one) != SUCCEEDED) {
    one->fate = FAULTY;
    one->time_us = one->glance_us;
    one->fault = format_text("%s", last_failure());
    in->of->faults++;
  }
  kiln_plan_destroy(plan);
}

static int by_result(const void *a, const void *b) {
  const entrant *x = a, *y = b;
  if (x->fate != y->fate)
    return x->fate > y->fate ? 1 : -1;
  return x->time_us != y->time_us ? (x->time_us > y->time_us ? 1 : -1)
                                  : (x->rank > y->rank) - (x->rank < y->rank);
}

static const entrant *ranked_at(const contest *of, size_t rank) {
  const entrant *one = of->entrants;
  while (one->rank != rank)
    one++;
  return one;
}

static outcome run_all(heats *in, const job *one) {
  contest *of = in->of;
  progress_show(0, "making the data");
  TRY(timer_create(of->device, of->problem, one->data.seed, &in->clock));
  if (in->rules->verify)
    TRY(trial_create(of->device, of->problem, &one->data, &in->data));
  in->data.keep_results = of->count > 1;
  for (size_t i = 0; i < of->count; i++) {
    TRY(unless_interrupted());
    progress_show((double)i / (double)of->count, of->entrants[i].name);
    try_entrant(in, &of->entrants[i]);
  }
  qsort(of->entrants, of->count, sizeof *of->entrants, by_result);
  size_t winner = of->entrants->rank;
  if (in->best && in->rules->rounds > 0) {
    progress_show(1, "timing the leaders again");
    TRY(final_hold(of, &in->clock, in->budget_us, (int)in->rules->rounds, &winner));
    qsort(of->entrants, of->count, sizeof *of->entrants, by_result);
  }
  of->pick = ranked_at(of, 0);
  of->winner = in->best ? ranked_at(of, winner) : NULL;
  return SUCCEEDED;
}

outcome contest_hold(kiln_device *device, const job *one, const contest_rules *rules,
                     contest *held) {
  *held = (contest){.device = device, .problem = one->problem};
  TRY(enter(held, rules));
  /* A CPU's timings are noisier than a GPU's. */
  const double usual_us = is_cpu(device) ? 100e3 : 5e3;
  heats in = {
      .of = held, .rules = rules, .budget_us = rules->budget_us > 0 ? rules->budget_us : usual_us};
  const outcome result = run_all(&in, one);
  trial_destroy(&in.data);
  timer_destroy(&in.clock);
  progress_clear();
  return result;
}

void contest_free(contest *gone) {
  for (size_t i = 0; i < gone->count; i++)
    free(gone->entrants[i].fault);
  free(gone->entrants);
}
