#include "report/html.h"

#include <stdlib.h>
#include <string.h>

#include "status.h"

static const unsigned char page[] = {
#include "page.inc"
    0};
static const char place_of_data[] = "RESULTS";

/* An instance is described once, and results refer to it by its place in that list. */
typedef struct catalogue {
  json_t *instances, *places;
} catalogue;

static const char *text_at(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

static double number_at(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

/* NULL where the results came from another build. */
static const kiln_instance_info *describe(const char *target, const char *name) {
  for (size_t i = 0; kiln_instance_at(target, i); i++)
    if (strcmp(kiln_instance_describe(kiln_instance_at(target, i))->name, name) == 0)
      return kiln_instance_describe(kiln_instance_at(target, i));
  return NULL;
}

static json_t *place_of(catalogue *in, const char *target, const json_t *instance) {
  const char *name = text_at(instance, "name");
  char *key = format_text("%s %s", target, name);
  if (!json_object_get(in->places, key)) {
    const kiln_instance_info *info = describe(target, name);
    json_object_set_new(in->places, key, json_integer((json_int_t)json_array_size(in->instances)));
    json_t *algorithm = info ? json_sprintf("%s/%s", info->op, info->algorithm) : json_string("");
    const bool general = info ? info->general : json_is_true(json_object_get(instance, "general"));
    json_array_append_new(in->instances, json_pack("[s, o, s, b]", name, algorithm,
                                                   info ? info->parameters : "", general));
  }
  json_t *place = json_object_get(in->places, key);
  free(key);
  return place;
}

static json_t *state_of(const json_t *instance) {
  if (*text_at(instance, "fault"))
    return json_sprintf("failed: %s", text_at(instance, "fault"));
  if (*text_at(instance, "skipped"))
    return json_sprintf("skipped: %s", text_at(instance, "skipped"));
  return json_string(json_is_true(json_object_get(instance, "verified")) ? "verified" : "timed");
}

static json_t *shorten(catalogue *in, const json_t *result) {
  const char *target = text_at(result, "target");
  json_t *runs = json_array();
  const json_t *instance = NULL;
  size_t i = 0;
  json_array_foreach (json_object_get(result, "instances"), i, instance)
    json_array_append_new(runs, json_pack("[O, f, f, o]", place_of(in, target, instance),
                                          number_at(instance, "time_us"),
                                          number_at(instance, "estimate_us"), state_of(instance)));
  return json_pack("{s:s, s:o, s:s, s:f, s:f, s:o}", "problem", text_at(result, "problem"),
                   "device", json_sprintf("%s (%s)", text_at(result, "model"), target), "picked",
                   text_at(result, "picked"), "bytes", number_at(result, "bytes"), "flops",
                   number_at(result, "flops"), "instances", runs);
}

/* Only a "<" could end the script element, and JSON has those only inside strings. */
static int write_escaped(const char *text, size_t size, void *file) {
  for (size_t i = 0; i < size; i++)
    fprintf(file, text[i] == '<' ? "\\u%04x" : "%c", text[i]);
  return 0;
}

void html_write(FILE *file, const json_t *results) {
  catalogue known = {json_array(), json_object()};
  json_t *shortened = json_array();
  const json_t *result = NULL;
  size_t r = 0;
  json_array_foreach (results, r, result)
    json_array_append_new(shortened, shorten(&known, result));
  json_t *data = json_pack("{s:o, s:o}", "instances", known.instances, "results", shortened);

  const char *text = (const char *)page, *place = strstr(text, place_of_data);
  fwrite(text, 1, (size_t)(place - text), file);
  json_dump_callback(data, write_escaped, file, JSON_COMPACT | JSON_REAL_PRECISION(6));
  fputs(place + strlen(place_of_data), file);
  json_decref(data);
  json_decref(known.places);
}
