#include "tuning/records.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "kiln/error.h"
#include "problem/problem.h"

enum { MOST_NAME_BYTES = 255, MOST_TEXT_BYTES = KILN_MAX_LINE - 1 };

static const char *or_empty(const char *text) {
  return text ? text : "";
}

static kiln_status check_text(const char *key, const char *text, bool needed, size_t most) {
  KILN_CHECK(!needed || *or_empty(text), "the record has no %s", key);
  KILN_CHECK(strlen(or_empty(text)) <= most, "the record's %s passes the limit of %zu bytes", key,
             most);
  return KILN_OK;
}

kiln_status kiln_record_validate(const kiln_record *record) {
  KILN_CHECK_RESERVED(record, "kiln_record");
  KILN_TRY(check_text("model", record->model, true, MOST_NAME_BYTES));
  KILN_TRY(check_text("target", record->target, true, MOST_NAME_BYTES));
  KILN_TRY(check_text("level", record->level, strcmp(record->target, "cpu") == 0, MOST_NAME_BYTES));
  KILN_TRY(check_text("problem", record->problem, true, MOST_TEXT_BYTES));
  KILN_TRY(check_text("instance", record->instance, true, MOST_NAME_BYTES));
  KILN_TRY(check_text("note", record->note, false, MOST_TEXT_BYTES));
  KILN_CHECK(record->time_us >= 0 && record->time_us <= 1e12, "time_us = %g is outside 0 to 1e12",
             record->time_us);
  return KILN_OK;
}

/* A GPU that was opened as a target stands for every model. */
bool kiln_record_is_for(const kiln_record *record, const kiln_device *device) {
  return (strcmp(record->target, device->info.target) == 0 ||
          strcmp(record->target, or_empty(device->target->extends)) == 0) &&
         (device->info.level ? kiln_cpu_is_level(device, or_empty(record->level))
                             : !*or_empty(record->level)) &&
         (!device->backend || strcmp(record->model, device->model) == 0);
}

kiln_status kiln_record_instance(const kiln_device *device, const kiln_problem *problem,
                                 const kiln_options *options, const kiln_record *record,
                                 const kiln_instance **instance) {
  if (kiln_instance_find(device, record->instance, instance) != KILN_OK)
    return KILN_UNSUPPORTED;
  const kiln_status status = kiln_supports(device, problem, options, *instance);
  if (status == KILN_UNSUPPORTED)
    kiln_set_error("%s does not support the problem: %s", record->instance, kiln_last_error());
  return status;
}

kiln_status kiln_record_check(const kiln_device *device, const kiln_record *record,
                              const kiln_options *options) {
  KILN_NOT_NULL(device);
  KILN_NOT_NULL(record);
  KILN_TRY(kiln_record_validate(record));
  if (!kiln_record_is_for(record, device))
    return KILN_FAIL(KILN_UNSUPPORTED, "it is for another device, %s (%s)", record->model,
                     record->level ? record->level : record->target);
  kiln_problem *problem = NULL;
  kiln_status status = kiln_problem_parse(record->problem, &problem);
  if (status == KILN_INVALID)
    return KILN_FAIL(KILN_UNSUPPORTED, "its problem is not valid: %s", kiln_last_error());
  KILN_TRY(status);
  const kiln_instance *instance = NULL;
  status = kiln_record_instance(device, problem, options, record, &instance);
  kiln_problem_destroy(problem);
  return status;
}

typedef int comparison(const kiln_record *a, const kiln_record *b);

int kiln_compare_devices(const kiln_record *a, const kiln_record *b) {
  int order = strcmp(a->target, b->target);
  order = order ? order : strcmp(a->model, b->model);
  return order ? order : strcmp(or_empty(a->level), or_empty(b->level));
}

static int compare_problems(const kiln_record *a, const kiln_record *b) {
  const int order = kiln_compare_devices(a, b);
  return order ? order : strcmp(a->problem, b->problem);
}

static int compare_instances(const kiln_record *a, const kiln_record *b) {
  const int order = compare_problems(a, b);
  return order ? order : strcmp(a->instance, b->instance);
}

/* The order of a sorted list. Of two equal measurements, one with a note comes first. */
static int compare_records(const kiln_record *a, const kiln_record *b) {
  int order = compare_problems(a, b);
  order = order ? order : (a->time_us > b->time_us) - (a->time_us < b->time_us);
  order = order ? order : strcmp(a->instance, b->instance);
  return order ? order : strcmp(or_empty(b->note), or_empty(a->note));
}

static int sort_by_instance(const void *a, const void *b) {
  const kiln_record *x = &(*(kiln_entry *const *)a)->record,
                    *y = &(*(kiln_entry *const *)b)->record;
  const int order = compare_instances(x, y);
  return order ? order : compare_records(x, y);
}

static int sort_by_record(const void *a, const void *b) {
  return compare_records(&(*(kiln_entry *const *)a)->record, &(*(kiln_entry *const *)b)->record);
}

/* The place of the first record that is not before `wanted`; or, if `past`, that is after it. */
static size_t bound(const kiln_records *records, comparison *compare, const kiln_record *wanted,
                    bool past) {
  size_t low = 0, high = records->count;
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    if (compare(&records->entries[middle]->record, wanted) < (int)past)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* One of the entries for the same device and problem, or NULL. */
static const kiln_entry *entry_like(const kiln_records *records, const kiln_record *wanted,
                                    size_t index) {
  const size_t first = bound(records, compare_problems, wanted, false);
  const kiln_entry *entry = index < records->count - first ? records->entries[first + index] : NULL;
  return entry && compare_problems(&entry->record, wanted) == 0 ? entry : NULL;
}

/* Records for the device's own target come before those for the one that it extends. */
const kiln_record *kiln_records_find(const kiln_records *records, const kiln_device *device,
                                     const kiln_problem *problem, size_t index) {
  kiln_record best = {0};
  for (size_t at = 0; at < records->count;) {
    kiln_record wanted = records->entries[at]->record;
    wanted.problem = problem->key;
    const bool is_nearer = !best.target || (strcmp(best.target, device->info.target) != 0 &&
                                            strcmp(wanted.target, device->info.target) == 0);
    if (is_nearer && kiln_record_is_for(&wanted, device) && entry_like(records, &wanted, 0))
      best = wanted;
    at = bound(records, kiln_compare_devices, &wanted, true);
  }
  const kiln_entry *entry = best.target ? entry_like(records, &best, index) : NULL;
  return entry ? &entry->record : NULL;
}

static kiln_status reserve(kiln_records *records, size_t capacity) {
  if (capacity <= records->capacity)
    return KILN_OK;
  kiln_entry **entries =
      (kiln_entry **)reallocarray((void *)records->entries, 2 * capacity, sizeof *entries);
  if (!entries)
    return KILN_NO_MEMORY();
  records->entries = entries;
  records->capacity = 2 * capacity;
  return KILN_OK;
}

static kiln_status append_copy(kiln_records *records, kiln_record record, bool parsed) {
  const char **const texts[] = {&record.model,   &record.target,   &record.level,
                                &record.problem, &record.instance, &record.note};
  enum { TEXTS = sizeof texts / sizeof texts[0] };
  size_t bytes = 0;
  for (int i = 0; i < TEXTS; i++)
    bytes += strlen(or_empty(*texts[i])) + 1;
  KILN_TRY(reserve(records, records->count + 1));
  kiln_entry *entry = malloc(sizeof *entry + bytes);
  if (!entry)
    return KILN_NO_MEMORY();
  char *next = entry->text;
  for (int i = 0; i < TEXTS; i++) {
    const char *text = or_empty(*texts[i]);
    *texts[i] = *text ? next : NULL;
    next = stpcpy(next, text) + 1;
  }
  /* A file holds whole nanoseconds. */
  record.time_us = rint(record.time_us * 1000) / 1000;
  entry->record = record;
  entry->references = 1;
  entry->parsed = parsed;
  records->entries[records->count++] = entry;
  return KILN_OK;
}

kiln_status kiln_records_append(kiln_records *records, const kiln_record *record,
                                const kiln_records *known) {
  const kiln_entry *seen = known ? entry_like(known, record, 0) : NULL;
  if (seen)
    return append_copy(records, *record, seen->parsed);
  kiln_problem *problem = NULL;
  kiln_status status = kiln_problem_parse(record->problem, &problem);
  if (status == KILN_OUT_OF_MEMORY)
    return status;
  kiln_record keyed = *record;
  keyed.problem = problem ? problem->key : record->problem;
  status = append_copy(records, keyed, problem != NULL);
  kiln_problem_destroy(problem);
  return status;
}

static void release(kiln_entry *entry) {
  if (--entry->references == 0)
    free(entry);
}

void kiln_records_free(kiln_records *records) {
  for (size_t i = 0; i < records->count; i++)
    release(records->entries[i]);
  free((void *)records->entries);
  *records = (kiln_records){0};
}

void kiln_records_sort(kiln_records *records) {
  kiln_entry **entries = records->entries;
  if (records->count == 0)
    return;
  qsort((void *)entries, records->count, sizeof *entries, sort_by_instance);
  size_t kept = 1;
  for (size_t i = 1; i < records->count; i++) {
    if (compare_instances(&entries[kept - 1]->record, &entries[i]->record) == 0)
      release(entries[i]);
    else
      entries[kept++] = entries[i];
  }
  records->count = kept;
  qsort((void *)entries, kept, sizeof *entries, sort_by_record);
}

static bool gives_way(const kiln_record *old, const kiln_records *added, kiln_yield yield) {
  size_t at = bound(added, compare_problems, old, false);
  for (; at < added->count && compare_problems(&added->entries[at]->record, old) == 0; at++)
    if (yield == KILN_YIELD_PROBLEM ||
        strcmp(added->entries[at]->record.instance, old->instance) == 0)
      return true;
  return false;
}

static void share(kiln_records *records, kiln_entry *entry) {
  entry->references++;
  records->entries[records->count++] = entry;
}

kiln_status kiln_records_join(const kiln_records *old, const kiln_records *added, kiln_yield yield,
                              kiln_records *joined) {
  KILN_TRY(reserve(joined, old->count + added->count));
  size_t next = 0;
  for (size_t i = 0; i < old->count; i++) {
    const kiln_record *record = &old->entries[i]->record;
    while (next < added->count && compare_records(&added->entries[next]->record, record) < 0)
      share(joined, added->entries[next++]);
    if (yield == KILN_YIELD_SLOWER || !gives_way(record, added, yield))
      share(joined, old->entries[i]);
  }
  while (next < added->count)
    share(joined, added->entries[next++]);
  if (yield == KILN_YIELD_SLOWER)
    kiln_records_sort(joined);
  return KILN_OK;
}
