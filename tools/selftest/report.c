#include "selftest/report.h"

#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "io/save.h"

static const char *verdict_name(const test_run *whole, verdict which) {
  static const char *const names[] = {[PASSED] = "passed",
                                      [FAULTY] = "failed",
                                      [SKIPPED] = "skipped",
                                      [NOT_REACHED] = "not reached"};
  return which == PASSED && whole->on.plan_only ? "planned" : names[which];
}

/* Text from a driver or a crash, under a label. It may have several lines, or none. */
static void write_quoted(FILE *to, const char *label, const char *text) {
  char *copy = format_text("%s", text), *rest = NULL;
  for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    fprintf(to, "%-12s%s\n", label, line);
    label = "";
  }
  free(copy);
}

/* The option that loads an instance's pack, for a shell. */
static char *pack_option(const kiln_instance_info *info) {
  if (!info->pack)
    return allocate(1, 1);
  char *option = allocate(4 * strlen(info->pack) + sizeof " --pack ''", 1);
  char *end = stpcpy(option, " --pack '");
  for (const char *at = info->pack; *at; at++)
    end = *at == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, at, 1);
  *end = '\'';
  return option;
}

/* NULL if the failure came before any problem. No name or line has a quote in it. */
static char *command_of(const test_run *whole, const entry *one) {
  if (!one->line || !*one->line)
    return NULL;
  const kiln_instance_info *info = kiln_instance_describe(one->instance);
  char *pack = pack_option(info);
  char *command =
      whole->on.plan_only
          ? format_text("kiln explain%s --target %s '%s'", pack, whole->on.target.text, one->line)
          : format_text("kiln run%s --device %s --instance %s --data %s --seed %" PRIu64
                        " --verify '%s'",
                        pack, whole->on.name.text, info->name, data_kind_names[one->kind],
                        one->seed, one->line);
  free(pack);
  return command;
}

void write_device(FILE *to, const device_under_test *on) {
  fprintf(to, "device      %s: %s\n", on->name.text, on->model.text);
  fprintf(to, "target      %s%s%s, %d units, %.0f MiB of cache\n", on->target.text,
          *on->level.text ? " at " : "", on->level.text, on->units,
          (double)on->cache_bytes / (1 << 20));
  if (*on->runtime.text)
    fprintf(to, "runtime     %s\n", on->runtime.text);
  for (size_t v = 0; v < sizeof on->missing / sizeof on->missing[0]; v++)
    write_quoted(to, "no GPU", on->missing[v].text);
}

void write_failure(FILE *to, const test_run *whole, const entry *one) {
  const kiln_instance_info *info = kiln_instance_describe(one->instance);
  fprintf(to, "\nFAILED      %s\nparameters  %s\nmessage     %s\n", info->name,
          *info->parameters ? info->parameters : "none", one->message);
  write_quoted(to, "output", one->output);
  char *command = command_of(whole, one);
  if (command)
    fprintf(to, "reproduce   %s\n", command);
  free(command);
}

static bool same_algorithm(const entry *a, const entry *b) {
  const kiln_instance_info *one = kiln_instance_describe(a->instance),
                           *other = kiln_instance_describe(b->instance);
  return strcmp(one->op, other->op) == 0 && strcmp(one->algorithm, other->algorithm) == 0;
}

/* Counts the entries of the algorithm that first occurs at `first`, or with -1 all. */
static void add_counts(table *rows, const test_run *whole, int first) {
  const bool all = first < 0;
  int counts[VERDICTS] = {0}, problems = 0;
  for (int i = 0; i < whole->count; i++) {
    const entry *one = &whole->entries[i];
    if (!all && !same_algorithm(one, &whole->entries[first]))
      continue;
    if (i < first)
      return;
    counts[one->verdict]++;
    problems += one->accepted;
  }
  const kiln_instance_info *info =
      all ? NULL : kiln_instance_describe(whole->entries[first].instance);
  table_add(rows, "%s\t%d\t%d\t%d\t%d\t%d",
            info ? kiln_format("%s/%s", info->op, info->algorithm).text : "all", counts[PASSED],
            counts[FAULTY], counts[SKIPPED], counts[NOT_REACHED], problems);
}

void write_counts(FILE *to, const test_run *whole) {
  table rows;
  table_start(&rows, "lrrrrr",
              kiln_format("ALGORITHM\t%s\tFAILED\tSKIPPED\tNOT REACHED\tPROBLEMS",
                          whole->on.plan_only ? "PLANNED" : "PASSED")
                  .text);
  for (int i = 0; i < whole->count; i++)
    add_counts(&rows, whole, i);
  add_counts(&rows, whole, -1);
  fputc('\n', to);
  table_write(&rows, to);
  if (test_run_count(whole, SKIPPED) > 0)
    fputs("\nThe skipped instances were built for instruction sets above the device's.\n", to);
  if (whole->on.plan_only)
    fputs("\nNo kernel ran: each problem was only planned.\n", to);
}

outcome save_report(const char *path, const test_run *whole, const char *selection) {
  draft report;
  TRY(draft_open(path, &report));
  FILE *to = report.file;
  struct utsname system = {0};
  uname(&system);
  fprintf(to, "Kiln's self-test\n\nversion     %s\nsystem      %s %s on %s, glibc %s\nbuilt for  ",
          kiln_version(), system.sysname, system.release, system.machine, gnu_get_libc_version());
  for (size_t t = 0; kiln_target_at(t); t++)
    fprintf(to, " %s", kiln_target_at(t));
  fputc('\n', to);
  write_device(to, &whole->on);
  fprintf(to, "instances   %s\nseed        %" PRIu64 "\nresult      %d %s, %d failed, of %d\n",
          selection, whole->seed, test_run_count(whole, PASSED), verdict_name(whole, PASSED),
          test_run_count(whole, FAULTY), whole->count);
  if (whole->stop) {
    write_quoted(to, "stopped", whole->stop);
    write_quoted(to, "output", whole->stop_output);
  }
  write_counts(to, whole);
  for (int i = 0; i < whole->count; i++)
    if (whole->entries[i].verdict == FAULTY)
      write_failure(to, whole, &whole->entries[i]);
  return draft_commit(&report);
}

json_t *entry_object(const test_run *whole, const entry *one) {
  const kiln_instance_info *info = kiln_instance_describe(one->instance);
  char *command = command_of(whole, one);
  json_t *object =
      json_pack("{s:s, s:s, s:s, s:s, s:s, s:i, s:i, s:o*, s:o*, s:s*, s:s*}", "name", info->name,
                "op", info->op, "algorithm", info->algorithm, "target", info->target, "result",
                verdict_name(whole, one->verdict), "offered", one->offered, "accepted",
                one->accepted, "message", one->message ? json_text(one->message) : NULL, "output",
                one->output ? json_text(one->output) : NULL, "problem", command ? one->line : NULL,
                "command", command);
  free(command);
  return object;
}
