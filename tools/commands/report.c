#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands/command.h"
#include "report/reports.h"

static outcome check_result(json_t *result) {
  json_error_t error;
  json_t *instances = NULL, *instance = NULL;
  bool valid =
      json_unpack_ex(result, &error, JSON_VALIDATE_ONLY, "{s:s, s:s, s:s, s:s, s:F, s:F, s:[]}",
                     "problem", "model", "target", "picked", "bytes", "flops", "instances") == 0;
  instances = json_object_get(result, "instances");
  size_t i = 0;
  json_array_foreach (instances, i, instance)
    valid = valid && json_unpack_ex(instance, &error, JSON_VALIDATE_ONLY, "{s:s, s:F}", "name",
                                    "estimate_us") == 0;
  return valid ? SUCCEEDED : FAIL(BAD_INPUT, "%s", error.text);
}

/* A problem that `tune` found already done has no timings. */
static outcome add_line(reports *to, const char *line, size_t length) {
  if (strspn(line, " \t\r\n") == length)
    return SUCCEEDED;
  json_error_t error;
  json_t *result = json_loadb(line, length, 0, &error);
  if (!result)
    return FAIL(BAD_INPUT, "%s", error.text);
  const bool timed = !json_is_true(json_object_get(result, "resumed"));
  const outcome verdict = timed ? check_result(result) : SUCCEEDED;
  if (timed && verdict == SUCCEEDED)
    reports_add(to, result);
  json_decref(result);
  return verdict;
}

static outcome add_lines(reports *to, FILE *file, const char *path) {
  char *line = NULL;
  size_t capacity = 0;
  ssize_t length = 0;
  outcome result = SUCCEEDED;
  for (int number = 1; result == SUCCEEDED && (length = getline(&line, &capacity, file)) >= 0;
       number++) {
    const char *text = number == 1 ? past_byte_order_mark(line) : line;
    if (add_line(to, text, (size_t)(line + length - text)) == SUCCEEDED)
      continue;
    /* A sweep that was killed ends within a line. */
    if (line[length - 1] != '\n' && *text == '{' && number > 1)
      fprintf(stderr, "kiln: %s:%d: left out the last line, which is cut off\n", path, number);
    else
      result = FAIL(BAD_INPUT, "%s:%d: expected what profile or tune prints with --json: %s", path,
                    number, last_failure());
  }
  if (ferror(file))
    result = FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
  free(line);
  return result;
}

static outcome add_file(reports *to, const char *path) {
  if (strcmp(path, "-") == 0)
    return add_lines(to, stdin, path);
  TRY(reports_spare(to, path));
  FILE *file = fopen(path, "r");
  if (!file)
    return FAIL(BAD_INPUT, "%s: %s", path, strerror(errno));
  const outcome result = add_lines(to, file, path);
  fclose(file);
  return result;
}

static outcome run(const invocation *call) {
  if (call->argument_count == 0 || (!call->option[OPTION_CSV] && !call->option[OPTION_HTML]))
    return FAIL(BAD_INPUT, "expected files of results, and --html FILE or --csv FILE");
  reports files;
  outcome result = reports_start(call->option[OPTION_CSV], call->option[OPTION_HTML], "", &files);
  for (int i = 0; i < call->argument_count && result == SUCCEEDED; i++)
    result = add_file(&files, call->arguments[i]);
  if (result == SUCCEEDED && json_array_size(files.results) == 0)
    result = FAIL(BAD_INPUT, "the files hold no timings");
  if (result != SUCCEEDED)
    json_array_clear(files.results);
  const outcome saved = reports_finish(&files);
  return result == SUCCEEDED ? saved : result;
}

const command report_command = {
    .name = "report",
    .arguments = "FILE...",
    .summary = "Make one report of what profile or tune printed with --json",
    .example = "monday.jsonl tuesday.jsonl --html report.html",
    .options = TAKES(CSV) | TAKES(HTML),
    .run = run,
};
