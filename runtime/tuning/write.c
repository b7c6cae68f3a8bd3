#include "tuning/write.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "kiln/error.h"
#include "text.h"
#include "tuning/read.h"

/* One line. */
static const char heading[] =
    "# Kiln's tuning records. A rewrite keeps each note, but no comment.\n";

/* After a failure it does nothing more, and `status` says what failed. */
typedef struct writer {
  yaml_emitter_t emitter;
  const char *path;
  kiln_bytes *bytes;
  size_t capacity;
  kiln_status status;
} writer;

static kiln_status make_room(writer *w, size_t size) {
  KILN_CHECK(size <= KILN_MAX_FILE_BYTES, "%s would pass the limit of %d MiB", w->path,
             KILN_MAX_FILE_MIB);
  if (size <= w->capacity)
    return KILN_OK;
  unsigned char *data = realloc(w->bytes->data, 2 * size);
  if (!data)
    return KILN_NO_MEMORY();
  w->bytes->data = data;
  w->capacity = 2 * size;
  return KILN_OK;
}

static int collect(void *context, unsigned char *buffer, size_t size) {
  writer *w = context;
  w->status = make_room(w, w->bytes->size + size);
  if (w->status != KILN_OK)
    return 0;
  memcpy(w->bytes->data + w->bytes->size, buffer, size);
  w->bytes->size += size;
  return 1;
}

/* `made` is what the event's initialiser returned. */
static void emit(writer *w, yaml_event_t *event, int made) {
  if (made && w->status != KILN_OK)
    yaml_event_delete(event);
  else if ((!made || !yaml_emitter_emit(&w->emitter, event)) && w->status == KILN_OK)
    w->status = KILN_NO_MEMORY();
}

#define EMIT(w, kind, ...)                                                                         \
  do {                                                                                             \
    yaml_event_t event;                                                                            \
    emit(w, &event, yaml_##kind##_event_initialize(&event, ##__VA_ARGS__));                        \
  } while (0)

static void write_plain(writer *w, const char *text) {
  EMIT(w, scalar, NULL, NULL, (const yaml_char_t *)text, -1, 1, 1, YAML_PLAIN_SCALAR_STYLE);
}

/* libyaml writes surrogates, and numbers past U+10FFFF, but refuses to read them. It finds all
 * other faults of UTF-8 itself. */
static bool has_invalid_code_point(const char *text) {
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    if ((at[0] == 0xed && at[1] >= 0xa0) || (at[0] == 0xf4 && at[1] >= 0x90) || at[0] > 0xf4)
      return true;
  return false;
}

/* Quoted, so that no reader takes it for a number, a comment or a map. NULL leaves the key out. */
static void write_text(writer *w, const char *key, const char *text) {
  if (!text)
    return;
  write_plain(w, key);
  yaml_event_t event;
  errno = 0;
  const int made = yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1,
                                                1, 1, YAML_DOUBLE_QUOTED_SCALAR_STYLE);
  if ((made ? has_invalid_code_point(text) : errno != ENOMEM) && w->status == KILN_OK)
    w->status = KILN_FAIL(KILN_INVALID, "a record's %s is not UTF-8", key);
  emit(w, &event, made);
}

/* With no exponent, which some YAML readers would take for text. */
static void write_time(writer *w, double time_us) {
  const int64_t nanoseconds = llrint(time_us * 1000);
  char text[32] = "";
  /* The fraction's leading 1 keeps its zeros, and the point takes its place. */
  kiln_append_integers(text, sizeof text, (int64_t[]){nanoseconds / 1000}, 1, 0);
  char *point = text + strlen(text);
  kiln_append_integers(text, sizeof text, (int64_t[]){1000 + nanoseconds % 1000}, 1, 0);
  *point = '.';
  write_plain(w, "time_us");
  write_plain(w, text);
}

static void write_record(writer *w, kiln_record *record) {
  EMIT(w, mapping_start, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE);
  write_text(w, "problem", record->problem);
  write_text(w, "instance", record->instance);
  /* Only now has the emitter caught up. It counts from 0, and knows nothing of the heading. */
  record->line = w->emitter.line + 1;
  write_time(w, record->time_us);
  write_text(w, "note", record->note);
  EMIT(w, mapping_end);
}

/* Returns the place of the next device's first record. */
static size_t write_device(writer *w, const kiln_records *records, size_t at) {
  const kiln_record *first = &records->entries[at]->record;
  EMIT(w, mapping_start, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE);
  write_text(w, "model", first->model);
  write_text(w, "target", first->target);
  write_text(w, "level", first->level);
  write_plain(w, "records");
  EMIT(w, sequence_start, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE);
  while (at < records->count && kiln_compare_devices(first, &records->entries[at]->record) == 0)
    write_record(w, &records->entries[at++]->record);
  EMIT(w, sequence_end);
  EMIT(w, mapping_end);
  return at;
}

static void write_stream(writer *w, const kiln_records *records) {
  char format[16] = "";
  kiln_append(format, sizeof format, "%d", KILN_TUNING_FORMAT);
  collect(w, (unsigned char *)heading, strlen(heading));
  EMIT(w, stream_start, YAML_UTF8_ENCODING);
  EMIT(w, document_start, NULL, NULL, NULL, 1);
  EMIT(w, mapping_start, NULL, NULL, 1, YAML_BLOCK_MAPPING_STYLE);
  write_plain(w, "format");
  write_plain(w, format);
  write_plain(w, "tuned");
  EMIT(w, sequence_start, NULL, NULL, 1, YAML_BLOCK_SEQUENCE_STYLE);
  for (size_t at = 0; at < records->count;)
    at = write_device(w, records, at);
  EMIT(w, sequence_end);
  EMIT(w, mapping_end);
  EMIT(w, document_end, 1);
  EMIT(w, stream_end);
}

kiln_status kiln_records_write(const char *path, const kiln_records *records, kiln_bytes *bytes) {
  writer w = {.path = path, .bytes = bytes};
  if (!yaml_emitter_initialize(&w.emitter))
    return KILN_NO_MEMORY();
  yaml_emitter_set_output(&w.emitter, collect, &w);
  yaml_emitter_set_width(&w.emitter, -1);
  yaml_emitter_set_unicode(&w.emitter, 1);
  write_stream(&w, records);
  yaml_emitter_delete(&w.emitter);
  return w.status;
}
