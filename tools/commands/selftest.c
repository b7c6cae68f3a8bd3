#include <signal.h>
#include <string.h>

#include "commands/command.h"
#include "interrupt.h"
#include "io/save.h"
#include "selftest/report.h"
#include "shard.h"

enum { DEFAULT_TIMEOUT_S = 60 };

/* Shards take the chosen instances in turn. */
static outcome choose(const char *op, const char *name, const shard *mine, test_run *to) {
  const char *target = to->on.target.text;
  int chosen = 0;
  for (size_t i = 0; kiln_instance_at(target, i); i++) {
    const kiln_instance_info *info = kiln_instance_describe(kiln_instance_at(target, i));
    if ((op && strcmp(op, info->op) != 0) || (name && strcmp(name, info->name) != 0))
      continue;
    if (chosen++ % mine->count == mine->index)
      test_run_add(to, kiln_instance_at(target, i));
  }
  if (chosen == 0 && name)
    return FAIL(BAD_INPUT, "%s has no %s%sinstance named \"%s\" (see kiln list)", target,
                op ? op : "", op ? " " : "", name);
  if (chosen == 0)
    return FAIL(BAD_INPUT, "unknown op \"%s\": no instance has it", op ? op : "");
  if (to->count == 0)
    return FAIL(BAD_INPUT, "--shard %d/%d is empty: only %d instances are chosen", mine->index,
                mine->count, chosen);
  return SUCCEEDED;
}

static void show_text(const test_run *whole, const entry *one) {
  if (one->verdict != FAULTY)
    return;
  progress_clear();
  write_failure(stdout, whole, one);
  fflush(stdout);
}

static void show_json(const test_run *whole, const entry *one) {
  progress_clear();
  print_json(entry_object(whole, one));
  fflush(stdout);
}

static outcome conclude(const test_run *whole, const char *path) {
  const int failed = test_run_count(whole, FAULTY);
  if (whole->stop)
    return FAIL(FAILED, "%s, with %d of %d instances not reached and %d failed: see %s",
                whole->stop, test_run_count(whole, NOT_REACHED), whole->count, failed, path);
  if (failed > 0)
    return FAIL(FAILED, "%d of %d instances failed: see %s", failed, whole->count, path);
  if (test_run_count(whole, PASSED) == 0)
    return FAIL(FAILED, "no instance ran: this CPU lacks their instruction sets");
  return SUCCEEDED;
}

static outcome test_shard(const invocation *call, const shard *mine, const char *path,
                          test_run *whole) {
  const char *op = call->argument_count > 0 ? call->arguments[0] : NULL;
  const char *name = call->option[OPTION_INSTANCE];
  const bool json = call->option[OPTION_JSON];
  TRY(choose(op, name, mine, whole));
  if (!json)
    write_device(stdout, &whole->on);
  catch_interrupts();
  /* A reader that goes away, as `head` does, must not cost the report. */
  signal(SIGPIPE, SIG_IGN);
  test_run_execute(whole, json ? show_json : show_text);
  if (!json)
    write_counts(stdout, whole);
  fflush(stdout);
  const kiln_string share = kiln_format(", shard %d/%d", mine->index, mine->count);
  const kiln_string selection = kiln_format("%s%s",
                                            name ? name
                                            : op ? op
                                                 : "all",
                                            mine->count > 1 ? share.text : "");
  if (save_report(path, whole, selection.text) != SUCCEEDED)
    return FAILED;
  if (!json)
    printf("\nThe report is in %s\n", path);
  return conclude(whole, path);
}

static outcome run(const invocation *call) {
  const char *device = call->option[OPTION_DEVICE], *target = call->option[OPTION_TARGET];
  if (call->argument_count > 1)
    return FAIL(BAD_INPUT, "unexpected argument \"%s\"", call->arguments[1]);
  if (device && target)
    return FAIL(BAD_INPUT, "give --target or --device, not both");
  int64_t seed = 0, timeout_s = DEFAULT_TIMEOUT_S;
  shard mine = {.count = 1};
  TRY(option_number(call, OPTION_SEED, 0, &seed));
  TRY(option_number(call, OPTION_TIMEOUT, 1, &timeout_s));
  TRY(shard_read(call->option[OPTION_SHARD], &mine));
  const kiln_string usual = mine.count > 1 ? kiln_format("kiln-selftest.%d.txt", mine.index)
                                           : kiln_format("kiln-selftest.txt");
  const char *path = call->option[OPTION_OUTPUT] ? call->option[OPTION_OUTPUT] : usual.text;
  TRY(draft_check(path));

  test_run whole = {.seed = (uint64_t)seed, .timeout_s = timeout_s};
  TRY(device_under_test_find(device || target ? device : "auto", target, timeout_s, &whole.on));
  const outcome result = test_shard(call, &mine, path, &whole);
  test_run_free(&whole);
  return result;
}

static const option_help own_help[] = {
    {OPTION_TARGET, "only plan each problem, for a built target; it needs no GPU"},
    {OPTION_OUTPUT, "or -o: the report (kiln-selftest.txt)"},
    {OPTION_INSTANCE, "only this instance, on the same problems"},
    {OPTION_SEED, "for the problems and their values (0)"},
    {OPTION_SHARD, "take every Nth instance from the Ith, counting from 0"},
    {0}};

const command selftest_command = {
    .name = "selftest",
    .arguments = "[OP]",
    .summary = "Verify every built instance on a device, and write a report",
    .example = "--device hip:0 -o report.txt",
    .options = TAKES(DEVICE) | TAKES(TARGET) | TAKES(OUTPUT) | TAKES(INSTANCE) | TAKES(SEED) |
               TAKES(SHARD) | TAKES(TIMEOUT),
    .own_help = own_help,
    .run = run,
};
