#include "commands/sweep.h"

#include "interrupt.h"
#include "measure/final.h"
#include "report/reports.h"
#include "report/result.h"

static outcome read_rules(const invocation *call, contest_rules *rules) {
  int64_t budget_us = 0;
  TRY(option_number(call, OPTION_TOP, 1, &rules->top));
  TRY(option_ratio(call, OPTION_SKIP_ESTIMATE, &rules->estimate_limit));
  TRY(option_ratio(call, OPTION_SKIP_SLOW, &rules->glance_limit));
  TRY(option_number(call, OPTION_BUDGET, 1, &budget_us));
  TRY(option_number(call, OPTION_ROUNDS, 0, &rules->rounds));
  if (rules->rounds > MOST_ROUNDS)
    return FAIL(BAD_INPUT, "--rounds %" PRId64 " passes the limit of %d", rules->rounds,
                MOST_ROUNDS);
  rules->budget_us = (double)budget_us;
  rules->verify = !call->option[OPTION_NO_VERIFY];
  return SUCCEEDED;
}

static outcome check_faults(const contest *held) {
  if (held->faults == 0)
    return SUCCEEDED;
  const entrant *first = &held->entrants[held->count - held->faults];
  return FAIL(FAILED, "%zu of %zu instances failed, such as %s: %s", held->faults, held->count,
              first->name, first->fault);
}

static outcome measure(sweep *whole, kiln_device *device, const job *one, reports *files) {
  contest held;
  outcome result = contest_hold(device, one, &whole->rules, &held);
  if (result == SUCCEEDED) {
    result = whole->conclude(whole, &held);
    whole->concluded++;
    json_t *object = result_object(&held);
    reports_add(files, object);
    if (whole->call->option[OPTION_JSON])
      print_json(json_incref(object));
    json_decref(object);
    fflush(stdout);
  }
  result = result == SUCCEEDED ? check_faults(&held) : result;
  contest_free(&held);
  return result;
}

/* One problem's failure does not cost the others their turn. */
static outcome measure_all(sweep *whole, kiln_device *device, const workload *work,
                           reports *files) {
  int failures = 0;
  catch_interrupts();
  for (int i = 0; i < work->count; i++) {
    progress_frame(i, work->count);
    const outcome result = measure(whole, device, work->jobs[i], files);
    TRY(unless_interrupted());
    if (work->count == 1)
      return result;
    if (result != SUCCEEDED)
      warn_failed(work->jobs[i]);
    failures += result != SUCCEEDED;
  }
  return failures == 0 ? SUCCEEDED
                       : FAIL(FAILED, "%d of %d problems failed", failures, work->count);
}

outcome sweep_run(sweep *whole) {
  const invocation *call = whole->call;
  TRY(read_rules(call, &whole->rules));
  workload work = {0};
  kiln_device *device = NULL;
  reports files;
  outcome result = reports_start(call->option[OPTION_CSV], &files);
  result = result == SUCCEEDED ? read_jobs(call, true, &work) : result;
  result = result == SUCCEEDED ? open_device(call, &device) : result;
  result = result == SUCCEEDED ? measure_all(whole, device, &work, &files) : result;
  result = result == SUCCEEDED ? workload_verdict(&work) : result;
  const outcome saved = reports_finish(&files);
  kiln_device_close(device);
  workload_free(&work);
  return saved == SUCCEEDED ? result : FAILED;
}
