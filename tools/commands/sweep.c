#include "commands/sweep.h"

#include <string.h>

#include "interrupt.h"
#include "measure/retime.h"
#include "report/reports.h"
#include "report/result.h"
#include "shard.h"

static outcome read_rules(const invocation *call, benchmark_rules *rules) {
  int64_t budget_us = 0;
  TRY(option_number(call, OPTION_TOP, 1, &rules->top));
  TRY(option_ratio(call, OPTION_SKIP_ESTIMATE, &rules->estimate_limit));
  TRY(option_ratio(call, OPTION_SKIP_SLOW, &rules->once_limit));
  TRY(option_number(call, OPTION_BUDGET, 1, &budget_us));
  TRY(option_number(call, OPTION_ROUNDS, 0, &rules->rounds));
  if (rules->rounds > MOST_ROUNDS)
    return FAIL(BAD_INPUT, "--rounds %" PRId64 " passes the limit of %d", rules->rounds,
                MOST_ROUNDS);
  TRY(read_choice_options(call, &rules->options));
  rules->budget_us = (double)budget_us;
  rules->verify = !call->option[OPTION_NO_VERIFY];
  return SUCCEEDED;
}

static outcome check_faults(const benchmark *done) {
  if (done->faults == 0)
    return SUCCEEDED;
  const candidate *first = &done->candidates[done->count - done->faults];
  return FAIL(FAILED, "%zu of %zu instances failed, such as %s: %s", done->faults, done->count,
              first->name, first->fault);
}

/* `verdict` is the problem's own, and does not end the sweep. */
static outcome measure(sweep *whole, const job *one, reports *files, outcome *verdict) {
  if (whole->prepare && whole->measured == 0)
    TRY(whole->prepare(whole));
  benchmark done;
  outcome result = SUCCEEDED;
  *verdict = benchmark_run(whole->device, one, &whole->rules, &done);
  if (*verdict == SUCCEEDED) {
    result = whole->conclude(whole, &done);
    whole->measured++;
    json_t *object = result_object(&done);
    reports_add(files, object);
    if (whole->call->option[OPTION_JSON])
      print_json(json_incref(object));
    json_decref(object);
    *verdict = result == SUCCEEDED ? check_faults(&done) : result;
  }
  benchmark_free(&done);
  return result;
}

/* Shards take the problems in turn, whatever is done already, so that they agree after a restart.
 */
static outcome measure_all(sweep *whole, const shard *mine, workload *work, reports *files) {
  int failures = 0;
  whole->count = work->count / mine->count + (mine->index < work->count % mine->count);
  if (mine->count > 1)
    fprintf(stderr, "kiln: shard %d/%d takes %d of %d problems, on %s\n", mine->index, mine->count,
            whole->count, work->count, kiln_device_describe(whole->device)->name);
  catch_interrupts();
  for (whole->place = 0; whole->place < whole->count; whole->place++) {
    const job *one = NULL;
    TRY(workload_job(work, mine->index + whole->place * mine->count, &one));
    outcome verdict = SUCCEEDED;
    progress_frame(whole->place, whole->count);
    if (!whole->is_done || !whole->is_done(whole, one))
      TRY(measure(whole, one, files, &verdict));
    fflush(stdout);
    TRY(unless_interrupted());
    if (work->count == 1)
      return verdict;
    if (verdict != SUCCEEDED)
      warn_failed(one);
    failures += verdict != SUCCEEDED;
  }
  return failures == 0 ? SUCCEEDED
                       : FAIL(FAILED, "%d of %d problems failed", failures, whole->count);
}

static outcome run_shard(sweep *whole, const shard *mine, workload *work, reports *files) {
  const invocation *call = whole->call;
  const char *file = call->option[OPTION_FILE], *device = call->option[OPTION_DEVICE];
  if (mine->launched && file && strcmp(file, "-") == 0)
    return FAIL(BAD_INPUT,
                "-f -: a launcher may give standard input to one process only: name a file");
  TRY(reports_spare(files, file));
  TRY(read_jobs(call, true, work));
  TRY(mine->launched && (!device || strcmp(device, "auto") == 0)
          ? shard_open_device(mine, &whole->device)
          : open_device(call, &whole->device));
  if (whole->begin)
    TRY(whole->begin(whole));
  TRY(reports_spare(files, call->option[OPTION_OUTPUT]));
  TRY(measure_all(whole, mine, work, files));
  if (whole->measured == 0 && (call->option[OPTION_CSV] || call->option[OPTION_HTML]))
    fputs("kiln: nothing was measured, so no report is written\n", stderr);
  return workload_verdict(work);
}

outcome sweep_run(sweep *whole) {
  const invocation *call = whole->call;
  shard mine;
  TRY(read_rules(call, &whole->rules));
  TRY(shard_find(call->option[OPTION_SHARD], &mine));
  /* A launcher gives every process the same names for its reports. */
  char tag[16] = "";
  if (mine.launched)
    snprintf(tag, sizeof tag, ".%d", mine.index);
  shard_begin(&mine, call->option[OPTION_FILE]);
  workload work = {0};
  reports files;
  outcome result = reports_start(call->option[OPTION_CSV], call->option[OPTION_HTML], tag, &files);
  result = result == SUCCEEDED ? run_shard(whole, &mine, &work, &files) : result;
  const outcome saved = reports_finish(&files);
  kiln_device_close(whole->device);
  workload_free(&work);
  result = saved == SUCCEEDED ? result : saved;
  shard_end(&mine, result != SUCCEEDED);
  return result;
}
