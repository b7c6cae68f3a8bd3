/* Follows the format event by event, so the first thing out of place ends the reading: nothing is
 * built from deep nesting or from aliases. Each read_ function starts at its node's first event,
 * and ends at its last. */
#include "tuning/read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "kiln/error.h"
#include "text.h"

typedef struct reader {
  yaml_parser_t parser;
  yaml_event_t event;
  const char *path;
  const kiln_bytes *bytes;
  size_t fed;
  const kiln_device *device;
  const kiln_records *known;
  kiln_records *records;
  /* The device being read, and its records, which wait since its keys may follow them. */
  kiln_record header, *waiting;
  size_t count, capacity;
  bool has_format;
} reader;

static int line_of(const reader *r) {
  return (int)r->event.start_mark.line + 1;
}

#define CHECK_AT(line, condition, format, ...)                                                     \
  KILN_CHECK(condition, "%s:%d: " format, r->path, line, ##__VA_ARGS__)
#define CHECK_HERE(condition, ...) CHECK_AT(line_of(r), condition, __VA_ARGS__)

/* libyaml compares each %TAG with all before it, before it gives any event. */
static bool has_many_tags(const yaml_parser_t *parser) {
  return parser->tag_directives.top - parser->tag_directives.start > 16;
}

static int feed(void *context, unsigned char *buffer, size_t size, size_t *given) {
  reader *r = context;
  *given = size < r->bytes->size - r->fed ? size : r->bytes->size - r->fed;
  if (*given > 0)
    memcpy(buffer, r->bytes->data + r->fed, *given);
  r->fed += *given;
  return !has_many_tags(&r->parser);
}

static kiln_status syntax_error(const reader *r) {
  const yaml_parser_t *parser = &r->parser;
  if (!parser->problem)
    return KILN_NO_MEMORY();
  CHECK_AT((int)parser->mark.line + 1, !has_many_tags(parser), "a tuning file has no %%TAG");
  int line = (int)parser->problem_mark.line + 1;
  for (size_t i = 0; parser->error == YAML_READER_ERROR && i < parser->problem_offset; i++)
    line += i < r->bytes->size && r->bytes->data[i] == '\n';
  CHECK_AT(line, parser->error != YAML_SCANNER_ERROR || *parser->buffer.pointer != '\t',
           "YAML allows no tab here: indent with spaces");
  CHECK_AT(line, !parser->context, "%s, %s from line %zu", parser->problem, parser->context,
           parser->context_mark.line + 1);
  return KILN_FAIL(KILN_INVALID, "%s:%d: %s", r->path, line, parser->problem);
}

static kiln_status advance(reader *r) {
  yaml_event_delete(&r->event);
  if (!yaml_parser_parse(&r->parser, &r->event))
    return syntax_error(r);
  CHECK_HERE(r->event.type != YAML_ALIAS_EVENT, "a tuning file has no aliases: write *%.60s out",
             (const char *)r->event.data.alias.anchor);
  return KILN_OK;
}

static char *text_of(const reader *r) {
  return (char *)r->event.data.scalar.value;
}

static bool is_null(const reader *r) {
  return r->event.type == YAML_SCALAR_EVENT &&
         r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
         (!*text_of(r) || strcmp(text_of(r), "~") == 0 || strcmp(text_of(r), "null") == 0);
}

static kiln_status check_scalar(const reader *r, const char *what) {
  CHECK_HERE(r->event.type == YAML_SCALAR_EVENT, "%s must be one value, not a list or a map", what);
  CHECK_HERE(strlen(text_of(r)) == r->event.data.scalar.length, "%s has a NUL in it", what);
  return KILN_OK;
}

static kiln_status read_text(reader *r, const char *key, const char **text) {
  KILN_TRY(check_scalar(r, key));
  if (is_null(r))
    return KILN_OK;
  *text = strdup(text_of(r));
  return *text ? KILN_OK : KILN_NO_MEMORY();
}

static kiln_status read_number(reader *r, const char *key, double *value) {
  KILN_TRY(check_scalar(r, key));
  char *text = text_of(r);
  for (size_t end = strlen(text); end > 0 && strchr(" \t\n", text[end - 1]); end--)
    text[end - 1] = '\0';
  CHECK_HERE(kiln_read_number(text, value) && isfinite(*value),
             "%s must be a number such as 12.5, not \"%.60s\"", key, text);
  return KILN_OK;
}

static kiln_status read_list(reader *r, const char *key, kiln_status (*read_item)(reader *)) {
  if (is_null(r))
    return KILN_OK;
  CHECK_HERE(r->event.type == YAML_SEQUENCE_START_EVENT, "%s must be a list", key);
  for (;;) {
    KILN_TRY(advance(r));
    if (r->event.type == YAML_SEQUENCE_END_EVENT)
      return KILN_OK;
    KILN_TRY(read_item(r));
  }
}

/* `keys` ends in NULL. */
static kiln_status unknown_key(const reader *r, const char *what, const char *const *keys) {
  char known[64] = "";
  for (int i = 0; keys[i]; i++)
    kiln_append_word(known, sizeof known, keys[i]);
  return KILN_FAIL(KILN_INVALID, "%s:%d: unknown key \"%.60s\" in %s (expected one of: %s)",
                   r->path, line_of(r), text_of(r), what, known);
}

static kiln_status read_map(reader *r, const char *what, const char *const *keys,
                            kiln_status (*read_value)(reader *, int key, const char *name)) {
  CHECK_HERE(r->event.type == YAML_MAPPING_START_EVENT, "%s must be a map, with keys such as %s",
             what, keys[0]);
  for (unsigned seen = 0;;) {
    KILN_TRY(advance(r));
    if (r->event.type == YAML_MAPPING_END_EVENT)
      return KILN_OK;
    KILN_TRY(check_scalar(r, "a key"));
    int key = 0;
    while (keys[key] && strcmp(keys[key], text_of(r)) != 0)
      key++;
    if (!keys[key])
      return unknown_key(r, what, keys);
    CHECK_HERE(!(seen >> key & 1), "the key %s is repeated", keys[key]);
    seen |= 1U << key;
    KILN_TRY(advance(r));
    KILN_TRY(read_value(r, key, keys[key]));
  }
}

static kiln_status read_record_value(reader *r, int key, const char *name) {
  kiln_record *record = &r->waiting[r->count - 1];
  const char **const texts[] = {&record->problem, &record->instance, NULL, &record->note};
  return texts[key] ? read_text(r, name, texts[key]) : read_number(r, name, &record->time_us);
}

static kiln_status read_record(reader *r) {
  static const char *const keys[] = {"problem", "instance", "time_us", "note", NULL};
  if (r->count == r->capacity) {
    kiln_record *more = reallocarray(r->waiting, 2 * r->count + 16, sizeof *more);
    if (!more)
      return KILN_NO_MEMORY();
    r->waiting = more;
    r->capacity = 2 * r->count + 16;
  }
  kiln_record *record = &r->waiting[r->count++];
  *record = (kiln_record){.line = line_of(r), .time_us = NAN};
  KILN_TRY(read_map(r, "a record", keys, read_record_value));
  CHECK_AT(record->line, record->problem, "the record has no problem");
  CHECK_AT(record->line, record->instance, "the record has no instance");
  CHECK_AT(record->line, !isnan(record->time_us), "the record has no time_us");
  return KILN_OK;
}

static void forget_device(reader *r) {
  for (size_t i = 0; i < r->count; i++) {
    free((char *)r->waiting[i].problem);
    free((char *)r->waiting[i].instance);
    free((char *)r->waiting[i].note);
  }
  r->count = 0;
  free((char *)r->header.model);
  free((char *)r->header.target);
  free((char *)r->header.level);
  r->header = (kiln_record){0};
}

static kiln_status read_device_value(reader *r, int key, const char *name) {
  const char **const texts[] = {&r->header.model, &r->header.target, &r->header.level, NULL};
  return texts[key] ? read_text(r, name, texts[key]) : read_list(r, name, read_record);
}

static const char *lowered(const char *text) {
  for (char *at = (char *)text; at && *at; at++)
    if (*at >= 'A' && *at <= 'Z')
      *at += 'a' - 'A';
  return text;
}

static kiln_status read_device(reader *r) {
  static const char *const keys[] = {"model", "target", "level", "records", NULL};
  forget_device(r);
  KILN_TRY(read_map(r, "a device", keys, read_device_value));
  for (size_t i = 0; i < r->count; i++) {
    kiln_record *record = &r->waiting[i];
    record->model = r->header.model;
    record->target = lowered(r->header.target);
    record->level = lowered(r->header.level);
    CHECK_AT(record->line, kiln_record_validate(record) == KILN_OK, "%s", kiln_last_error());
    if (!r->device || kiln_record_is_for(record, r->device))
      KILN_TRY(kiln_records_append(r->records, record, r->known));
  }
  return KILN_OK;
}

static kiln_status read_format(reader *r) {
  double format = 0;
  KILN_TRY(read_number(r, "format", &format));
  CHECK_HERE(format == KILN_TUNING_FORMAT, "the file's format is %g, but Kiln %s knows only %d",
             format, kiln_version(), KILN_TUNING_FORMAT);
  r->has_format = true;
  return KILN_OK;
}

static kiln_status read_file_value(reader *r, int key, const char *name) {
  return key == 0 ? read_format(r) : read_list(r, name, read_device);
}

/* A file with nothing in it has no records. */
static kiln_status read_stream(reader *r) {
  static const char *const keys[] = {"format", "tuned", NULL};
  KILN_TRY(advance(r));
  KILN_TRY(advance(r));
  while (r->event.type == YAML_DOCUMENT_START_EVENT) {
    KILN_TRY(advance(r));
    const int line = line_of(r);
    r->has_format = is_null(r);
    if (!is_null(r))
      KILN_TRY(read_map(r, "a tuning file", keys, read_file_value));
    CHECK_AT(line, r->has_format, "the key format is missing");
    KILN_TRY(advance(r));
    KILN_TRY(advance(r));
  }
  kiln_records_sort(r->records);
  return KILN_OK;
}

static kiln_status read_bytes(reader *r) {
  if (!yaml_parser_initialize(&r->parser))
    return KILN_NO_MEMORY();
  yaml_parser_set_input(&r->parser, feed, r);
  const kiln_status status = read_stream(r);
  forget_device(r);
  free(r->waiting);
  yaml_event_delete(&r->event);
  yaml_parser_delete(&r->parser);
  return status;
}

kiln_status kiln_records_read(const char *path, const kiln_bytes *bytes, const kiln_records *known,
                              kiln_records *records) {
  return read_bytes(&(reader){.path = path, .bytes = bytes, .known = known, .records = records});
}

kiln_status kiln_records_load(const char *path, const kiln_device *device, kiln_records *records) {
  kiln_bytes bytes;
  kiln_status status = kiln_file_read(path, false, &bytes);
  if (status == KILN_OK)
    status =
        read_bytes(&(reader){.path = path, .bytes = &bytes, .device = device, .records = records});
  free(bytes.data);
  return status;
}
