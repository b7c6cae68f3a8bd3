#include "report/csv.h"

#include <string.h>

/* Keys of a result, and of each of its instances. `picked` and `winner` become true or false. */
static const char *const columns[] = {
    "problem", "device",   "model",       "name",     "picked",  "winner", "estimate_us",
    "time_us", "gb_per_s", "gflop_per_s", "verified", "skipped", "fault"};
enum { COLUMN_COUNT = sizeof columns / sizeof columns[0] };

/* An apostrophe keeps a spreadsheet from taking text for a formula. */
static void write_text(FILE *file, const char *text) {
  fputs(*text && strchr("=+-@\t\r", *text) ? "\"'" : "\"", file);
  for (; *text; text++)
    fprintf(file, *text == '"' ? "\"%c" : "%c", *text);
  fputc('"', file);
}

static void write_cell(FILE *file, const json_t *result, const json_t *instance, const char *key) {
  const json_t *value = json_object_get(instance, key);
  value = value ? value : json_object_get(result, key);
  if (strcmp(key, "picked") == 0 || strcmp(key, "winner") == 0)
    value = json_boolean(json_equal(value, json_object_get(instance, "name")));
  if (json_is_string(value))
    write_text(file, json_string_value(value));
  else if (json_is_number(value))
    fprintf(file, "%.6g", json_number_value(value));
  else if (json_is_boolean(value))
    fputs(json_is_true(value) ? "true" : "false", file);
}

void csv_write(FILE *file, const json_t *results) {
  for (int c = 0; c < COLUMN_COUNT; c++)
    fprintf(file, "%s%s", columns[c], c + 1 < COLUMN_COUNT ? "," : "\r\n");
  size_t r = 0, i = 0;
  const json_t *result = NULL, *instance = NULL;
  json_array_foreach (results, r, result) {
    json_array_foreach (json_object_get(result, "instances"), i, instance) {
      for (int c = 0; c < COLUMN_COUNT; c++) {
        write_cell(file, result, instance, columns[c]);
        fputs(c + 1 < COLUMN_COUNT ? "," : "\r\n", file);
      }
    }
  }
}
