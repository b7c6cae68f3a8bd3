#include "measure/benchmark.h"

#include <math.h>
#include <stdlib.h>

#include "check/verify.h"
#include "interrupt.h"
#include "io/choice.h"
#include "io/display.h"
#include "measure/retime.h"

typedef struct session {
  benchmark *of;
  const benchmark_rules *rules;
  double budget_us;
  kiln_timer *timer;
  trial data; /* unused without verification */
  const candidate *best;
} session;

outcome rank_all(const kiln_device *device, const kiln_problem *problem,
                 const kiln_options *options, kiln_candidate **ranked, size_t *count) {
  *ranked = NULL;
  TRY_KILN(kiln_rank(device, problem, options, NULL, 0, count));
  *ranked = allocate(*count, sizeof **ranked);
  return from_kiln(kiln_rank(device, problem, options, *ranked, *count, count));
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

static outcome list_candidates(benchmark *to, const benchmark_rules *rules) {
  to->options = rules->options;
  TRY_KILN(kiln_choose(to->device, to->problem, &to->options, &to->choice));
  warn_of_choice(&to->choice);
  kiln_candidate *ranked = NULL;
  const outcome result = rank_all(to->device, to->problem, &to->options, &ranked, &to->supporting);
  if (result == SUCCEEDED) {
    put_first(ranked, to->supporting, to->choice.instance);
    to->count = to->supporting < (uint64_t)rules->top ? to->supporting : (size_t)rules->top;
  }
  to->candidates = allocate(to->count, sizeof *to->candidates);
  for (size_t i = 0; i < to->count && result == SUCCEEDED; i++)
    to->candidates[i] = (candidate){.instance = ranked[i].instance,
                                    .name = kiln_instance_describe(ranked[i].instance)->name,
                                    .rank = i,
                                    .estimate_us = ranked[i].estimate_us};
  free(ranked);
  return result;
}

/* Estimates and single runs may all run long, so the best instance's own sets the bar too. */
static bool looks_hopeless(const session *in, const candidate *one) {
  const double limit = in->rules->estimate_limit;
  return in->best && limit > 0 &&
         one->estimate_us > limit * fmax(in->best->time_us, in->best->estimate_us);
}

static bool is_slow(const session *in, const candidate *one) {
  const double limit = in->rules->once_limit;
  return in->best && limit > 0 && one->once_us > limit * fmax(in->best->time_us, in->best->once_us);
}

static outcome time_once(session *in, const kiln_plan *plan, candidate *one) {
  TRY_KILN(kiln_timer_once(in->timer, plan, &one->once_us));
  /* One run can meet a stall, or another process. */
  double again = one->once_us;
  if (is_slow(in, one) && (is_cpu(in->of->device) || one->once_us < 1e4))
    TRY_KILN(kiln_timer_once(in->timer, plan, &again));
  one->once_us = fmin(one->once_us, again);
  return SUCCEEDED;
}

static outcome time_candidate(session *in, const kiln_plan *plan, candidate *one) {
  TRY(time_once(in, plan, one));
  if (is_slow(in, one)) {
    one->state = SKIPPED_SLOW;
    one->time_us = one->once_us;
    return SUCCEEDED;
  }
  if (in->rules->verify) {
    TRY(trial_run(&in->data, plan));
    TRY(verify(&in->data));
    one->verified = true;
  }
  /* Beside so long a run, the error of one timing is small. */
  if (one->once_us > fmax(in->budget_us, 1e3))
    one->time_us = one->once_us;
  else
    TRY_KILN(kiln_timer_measure(in->timer, plan, one->once_us, in->budget_us, &one->time_us));
  in->best = !in->best || one->time_us < in->best->time_us ? one : in->best;
  return SUCCEEDED;
}

static void try_candidate(session *in, candidate *one) {
  if (looks_hopeless(in, one)) {
    one->state = SKIPPED_ESTIMATE;
    return;
  }
  kiln_plan *plan = NULL;
  if (from_kiln(kiln_plan_named(in->of->device, in->of->problem, &in->of->options, one->name,
                                &plan)) != SUCCEEDED ||
      time_candidate(in, plan, one) != SUCCEEDED) {
    one->state = FAULTY;
    one->time_us = one->once_us;
    one->fault = format_text("%s", last_failure());
    in->of->faults++;
  }
  kiln_plan_destroy(plan);
}

static int by_result(const void *a, const void *b) {
  const candidate *x = a, *y = b;
  if (x->state != y->state)
    return x->state > y->state ? 1 : -1;
  return x->time_us != y->time_us ? (x->time_us > y->time_us ? 1 : -1)
                                  : (x->rank > y->rank) - (x->rank < y->rank);
}

static const candidate *ranked_at(const benchmark *of, size_t rank) {
  const candidate *one = of->candidates;
  while (one->rank != rank)
    one++;
  return one;
}

static outcome run_all(session *in, const job *one) {
  benchmark *of = in->of;
  progress_show(0, "making the data");
  TRY_KILN(kiln_timer_create(of->device, of->problem, one->data.seed, &in->timer));
  if (in->rules->verify)
    TRY(trial_create(of->device, of->problem, &one->data, &in->data));
  in->data.keep_results = of->count > 1;
  for (size_t i = 0; i < of->count; i++) {
    TRY(unless_interrupted());
    progress_show((double)i / (double)of->count, of->candidates[i].name);
    try_candidate(in, &of->candidates[i]);
  }
  qsort(of->candidates, of->count, sizeof *of->candidates, by_result);
  size_t winner = of->candidates->rank;
  if (in->best && in->rules->rounds > 0) {
    progress_show(1, "timing the leaders again");
    TRY(retime_leaders(of, in->timer, in->budget_us, (int)in->rules->rounds, &winner));
    qsort(of->candidates, of->count, sizeof *of->candidates, by_result);
  }
  of->pick = ranked_at(of, 0);
  of->winner = in->best ? ranked_at(of, winner) : NULL;
  return SUCCEEDED;
}

outcome benchmark_run(kiln_device *device, const job *one, const benchmark_rules *rules,
                      benchmark *done) {
  *done = (benchmark){.device = device, .problem = one->problem};
  TRY(list_candidates(done, rules));
  /* A CPU's timings are noisier than a GPU's. */
  const double usual_us = is_cpu(device) ? 100e3 : 5e3;
  session in = {
      .of = done, .rules = rules, .budget_us = rules->budget_us > 0 ? rules->budget_us : usual_us};
  const outcome result = run_all(&in, one);
  trial_destroy(&in.data);
  kiln_timer_destroy(in.timer);
  progress_clear();
  return result;
}

void benchmark_free(benchmark *gone) {
  for (size_t i = 0; i < gone->count; i++)
    free(gone->candidates[i].fault);
  free(gone->candidates);
}
