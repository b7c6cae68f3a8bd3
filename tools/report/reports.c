#include "report/reports.h"

#include <stdlib.h>

#include "io/save.h"
#include "report/csv.h"

outcome reports_start(const char *csv, reports *started) {
  *started = (reports){.csv = csv ? format_text("%s", csv) : NULL, .results = json_array()};
  return csv ? draft_check(csv) : SUCCEEDED;
}

void reports_add(reports *to, json_t *result) {
  if (to->csv)
    json_array_append(to->results, result);
}

static outcome save(const char *path, void write(FILE *, const json_t *), const json_t *results) {
  if (!path || json_array_size(results) == 0)
    return SUCCEEDED;
  draft out;
  TRY(draft_open(path, &out));
  write(out.file, results);
  return draft_commit(&out);
}

outcome reports_finish(reports *done) {
  const outcome result = save(done->csv, csv_write, done->results);
  free(done->csv);
  json_decref(done->results);
  return result;
}
