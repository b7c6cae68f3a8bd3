#include "report/reports.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/save.h"
#include "report/csv.h"
#include "report/html.h"

static char *tagged(const char *path, const char *tag) {
  const char *dot = strrchr(path, '.');
  dot = dot && !strchr(dot, '/') ? dot : path + strlen(path);
  return format_text("%.*s%s%s", (int)(dot - path), path, tag, dot);
}

static bool same_file(const char *a, const char *b) {
  struct stat x, y;
  return a && b &&
         (strcmp(a, b) == 0 ||
          (stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino));
}

outcome reports_start(const char *csv, const char *html, const char *tag, reports *started) {
  *started = (reports){.paths = {csv ? tagged(csv, tag) : NULL, html ? tagged(html, tag) : NULL},
                       .results = json_array()};
  if (same_file(csv, html))
    return FAIL(BAD_INPUT, "--csv and --html both name %s", csv);
  for (int kind = 0; kind < REPORT_KINDS; kind++)
    if (started->paths[kind])
      TRY(draft_check(started->paths[kind]));
  return SUCCEEDED;
}

outcome reports_spare(const reports *planned, const char *path) {
  for (int kind = 0; kind < REPORT_KINDS; kind++)
    if (same_file(planned->paths[kind], path))
      return FAIL(BAD_INPUT, "a report would replace %s: give it another name", path);
  return SUCCEEDED;
}

void reports_add(reports *to, json_t *result) {
  if (to->paths[REPORT_CSV] || to->paths[REPORT_HTML])
    json_array_append(to->results, result);
}

static outcome save(const reports *done, int kind) {
  draft out;
  TRY(draft_open(done->paths[kind], &out));
  (kind == REPORT_CSV ? csv_write : html_write)(out.file, done->results);
  return draft_commit(&out);
}

outcome reports_finish(reports *done) {
  outcome result = SUCCEEDED;
  for (int kind = 0; kind < REPORT_KINDS; kind++) {
    if (done->paths[kind] && json_array_size(done->results) > 0 && save(done, kind) != SUCCEEDED)
      result = FAILED;
    free(done->paths[kind]);
  }
  json_decref(done->results);
  return result;
}
