/* An open tuning file: listing its records, and adding to them. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kiln/error.h"
#include "tuning/read.h"
#include "tuning/write.h"

struct kiln_tuning {
  pthread_mutex_t lock;
  kiln_records records;
  kiln_bytes bytes; /* those of the records, so that an unchanged file is not parsed again */
  char path[];
};

kiln_status kiln_tuning_open(const char *path, bool create, kiln_tuning **tuning) {
  KILN_NOT_NULL(tuning);
  *tuning = NULL;
  KILN_CHECK(path && *path, "the tuning file has no name");
  kiln_tuning *opened = calloc(1, sizeof *opened + strlen(path) + 1);
  if (!opened)
    return KILN_NO_MEMORY();
  pthread_mutex_init(&opened->lock, NULL);
  memcpy(opened->path, path, strlen(path) + 1);
  kiln_status status = kiln_file_read(path, create, &opened->bytes);
  if (status == KILN_OK)
    status = kiln_records_read(path, &opened->bytes, NULL, &opened->records);
  if (status != KILN_OK)
    kiln_tuning_close(opened);
  *tuning = status == KILN_OK ? opened : NULL;
  return status;
}

void kiln_tuning_close(kiln_tuning *tuning) {
  if (!tuning)
    return;
  kiln_records_free(&tuning->records);
  free(tuning->bytes.data);
  pthread_mutex_destroy(&tuning->lock);
  free(tuning);
}

const kiln_record *kiln_tuning_at(kiln_tuning *tuning, size_t index) {
  if (!tuning)
    return NULL;
  pthread_mutex_lock(&tuning->lock);
  const kiln_records *records = &tuning->records;
  const kiln_record *record = index < records->count ? &records->entries[index]->record : NULL;
  pthread_mutex_unlock(&tuning->lock);
  return record;
}

const kiln_record *kiln_tuning_find(kiln_tuning *tuning, const kiln_device *device,
                                    const kiln_problem *problem, size_t index) {
  if (!tuning || !device || !problem)
    return NULL;
  pthread_mutex_lock(&tuning->lock);
  const kiln_record *record = kiln_records_find(&tuning->records, device, problem, index);
  pthread_mutex_unlock(&tuning->lock);
  return record;
}

typedef struct change {
  const kiln_tuning *tuning;
  const kiln_records *added;
  kiln_yield yield;
  kiln_records reread, joined;
} change;

static kiln_status edit(void *context, const kiln_bytes *old, kiln_bytes *edited) {
  change *c = context;
  const kiln_tuning *tuning = c->tuning;
  const bool same = old->size == tuning->bytes.size &&
                    (old->size == 0 || memcmp(old->data, tuning->bytes.data, old->size) == 0);
  if (!same)
    KILN_TRY(kiln_records_read(tuning->path, old, &tuning->records, &c->reread));
  KILN_TRY(kiln_records_join(same ? &tuning->records : &c->reread, c->added, c->yield, &c->joined));
  return kiln_records_write(tuning->path, &c->joined, edited);
}

/* Takes the status so far, and frees `added`. */
static kiln_status commit(kiln_tuning *tuning, kiln_status status, kiln_records *added,
                          kiln_yield yield) {
  change c = {.tuning = tuning, .added = added, .yield = yield};
  kiln_bytes edited = {0};
  pthread_mutex_lock(&tuning->lock);
  if (status == KILN_OK)
    status = kiln_file_update(tuning->path, edit, &c, &edited);
  const bool written = status == KILN_OK;
  kiln_records_free(written ? &tuning->records : &c.joined);
  free(written ? tuning->bytes.data : edited.data);
  if (written) {
    tuning->records = c.joined;
    tuning->bytes = edited;
  }
  /* Under the lock, since they share entries with the handle. */
  kiln_records_free(&c.reread);
  kiln_records_free(added);
  pthread_mutex_unlock(&tuning->lock);
  return status;
}

static kiln_status copy_records(const kiln_record *records, size_t count, kiln_records *copy) {
  KILN_CHECK(records || count == 0, "the records are NULL");
  for (size_t i = 0; i < count; i++) {
    KILN_TRY(kiln_record_validate(&records[i]));
    KILN_TRY(kiln_records_append(copy, &records[i], NULL));
    KILN_CHECK(copy->entries[i]->parsed, "the record's problem is not valid: %s",
               kiln_last_error());
  }
  kiln_records_sort(copy);
  return KILN_OK;
}

kiln_status kiln_tuning_add(kiln_tuning *tuning, const kiln_record *records, size_t count) {
  KILN_NOT_NULL(tuning);
  kiln_records added = {0};
  return commit(tuning, copy_records(records, count, &added), &added, KILN_YIELD_INSTANCE);
}

kiln_status kiln_tuning_replace(kiln_tuning *tuning, const kiln_record *records, size_t count) {
  KILN_NOT_NULL(tuning);
  kiln_records added = {0};
  return commit(tuning, copy_records(records, count, &added), &added, KILN_YIELD_PROBLEM);
}

kiln_status kiln_tuning_merge(kiln_tuning *tuning, const char *path) {
  KILN_NOT_NULL(tuning);
  KILN_NOT_NULL(path);
  kiln_records added = {0};
  return commit(tuning, kiln_records_load(path, NULL, &added), &added, KILN_YIELD_SLOWER);
}
