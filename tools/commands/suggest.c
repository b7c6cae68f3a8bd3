#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "advice/advice.h"
#include "commands/command.h"
#include "io/save.h"

static const char section[] = "instances:", item[] = "  - ";

typedef struct spec {
  FILE *text;
  string_set entries;
  bool has_section;
  int added, helped, unhelped; /* entries; and problems that they mend, or that none can */
} spec;

/* Copies a line of the old file, unless entries could not safely follow it. */
static bool keep_line(spec *to, char *line) {
  line[strcspn(line, "\r\n")] = '\0';
  const char *start = line + strspn(line, " \t");
  fprintf(to->text, "%s\n", line);
  to->has_section |= strcmp(line, section) == 0;
  if (to->has_section && strncmp(line, item, strlen(item)) == 0)
    return ++string_set_add(&to->entries, line + strlen(item))->number;
  return strcmp(line, section) == 0 || *start == '\0' || *start == '#';
}

/* Once a file's entries are built they are not suggested again, so replacing it would lose them. */
static outcome keep_old_entries(spec *to, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
    return SUCCEEDED;
  FILE *file = fopen(path, "r");
  if (!file)
    return FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
  char *line = NULL;
  size_t capacity = 0;
  outcome result = SUCCEEDED;
  for (int number = 1; result == SUCCEEDED && getline(&line, &capacity, file) >= 0; number++)
    if (!keep_line(to, past_byte_order_mark(line)))
      result = FAIL(BAD_INPUT,
                    "%s:%d: suggest adds only to a file like those that it writes: give "
                    "-o another name",
                    path, number);
  if (ferror(file))
    result = FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
  free(line);
  fclose(file);
  return result;
}

static void add_advice(spec *to, const char *problem, const advice *given) {
  const int before = to->added;
  for (int i = 0; i < given->entry_count; i++) {
    if (string_set_add(&to->entries, given->entries[i])->number++ > 0)
      continue;
    if (to->added++ == before)
      fprintf(to->text, "  # %s\n", problem);
    fprintf(to->text, "%s%s\n", item, given->entries[i]);
  }
  to->helped += given->entry_count > 0;
  if (given->entry_count > 0 || !given->reason)
    return;
  to->unhelped++;
  fprintf(stderr, "kiln: no entry for %s: %s%s%s\n", problem, given->reason,
          given->remedy ? "; " : "", given->remedy ? given->remedy : "");
}

static outcome add_problems(spec *to, const kiln_device *device, workload *work) {
  if (!to->has_section)
    fprintf(to->text, "# From kiln suggest. Put this file under specs/, or in a pack.\n%s\n",
            section);
  for (int i = 0; i < work->count; i++) {
    const job *one = NULL;
    TRY(workload_job(work, i, &one));
    advice given = advise(device, one->problem);
    add_advice(to, kiln_problem_describe(one->problem)->line, &given);
    advice_free(&given);
  }
  return SUCCEEDED;
}

static outcome save(const char *path, const char *text) {
  draft out;
  TRY(draft_open(path, &out));
  fputs(text, out.file);
  return draft_commit(&out);
}

static void show_counts(const invocation *call, const spec *made, int problems) {
  const int fused = problems - made->helped - made->unhelped;
  if (call->option[OPTION_JSON])
    print_json(json_pack("{s:i, s:i, s:i, s:i}", "entries", made->added, "helped", made->helped,
                         "fused_already", fused, "unhelped", made->unhelped));
  else
    printf(
        "%s: %d new entr%s. Of %d problem%s, entries fuse %d, %d had a tuned instance already, and "
        "no entry would help %d\n",
        call->option[OPTION_OUTPUT], made->added, made->added == 1 ? "y" : "ies", problems,
        problems == 1 ? "" : "s", made->helped, fused, made->unhelped);
}

static outcome write_spec(const invocation *call, const kiln_device *device, workload *work) {
  const char *path = call->option[OPTION_OUTPUT];
  char *text = NULL;
  size_t length = 0;
  spec made = {.text = or_exit(open_memstream(&text, &length))};
  outcome result = keep_old_entries(&made, path);
  const bool is_new = !made.has_section;
  result = result == SUCCEEDED ? add_problems(&made, device, work) : result;
  fclose(made.text);
  if (result == SUCCEEDED && (is_new || made.added > 0))
    result = save(path, text);
  if (result == SUCCEEDED)
    show_counts(call, &made, work->count);
  string_set_free(&made.entries);
  free(text);
  return result;
}

static outcome run(const invocation *call) {
  if (!call->option[OPTION_OUTPUT])
    return FAIL(BAD_INPUT, "expected -o FILE.yaml, the spec that gets the entries");
  TRY(draft_check(call->option[OPTION_OUTPUT]));
  workload work = {0};
  kiln_device *device = NULL;
  outcome result = read_jobs(call, true, &work);
  result = result == SUCCEEDED ? open_device(call, &device) : result;
  result = result == SUCCEEDED ? write_spec(call, device, &work) : result;
  result = result == SUCCEEDED ? workload_verdict(&work) : result;
  kiln_device_close(device);
  workload_free(&work);
  return result;
}

const command suggest_command = {
    .name = "suggest",
    .arguments = "PROBLEM",
    .summary = "Write the spec entries that give each problem one tuned, fused instance",
    .example = "-f app.log --target sm_90a -o specs/mine.yaml",
    .options = TAKES(DEVICE) | TAKES(TARGET) | TAKES(FILE) | TAKES(OUTPUT),
    .own_help =
        (const option_help[]){{OPTION_OUTPUT, "or -o: the spec, which keeps its other entries"},
                              {0}},
    .run = run,
};
