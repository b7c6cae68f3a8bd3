/* A file is refused with a cause, or its records survive being written and read again. */
#include "fuzz/fuzz.h"

static bool same_text(const char *a, const char *b) {
  return strcmp(a ? a : "", b ? b : "") == 0;
}

static void check_copy(const char *original) {
  char *path = format_text("fuzz_%d.yaml", (int)getpid());
  kiln_tuning *written = NULL, *read = NULL;
  HOLDS(kiln_tuning_open(path, true, &written) == KILN_OK);
  HOLDS(kiln_tuning_merge(written, original) == KILN_OK);
  HOLDS(kiln_tuning_open(path, true, &read) == KILN_OK);
  size_t count = 0;
  for (const kiln_record *a = NULL; (a = kiln_tuning_at(written, count)); count++) {
    const kiln_record *b = kiln_tuning_at(read, count);
    HOLDS(b && same_text(a->model, b->model) && same_text(a->target, b->target) &&
          same_text(a->level, b->level) && same_text(a->problem, b->problem) &&
          same_text(a->instance, b->instance) && same_text(a->note, b->note));
  }
  HOLDS(count > 0 && !kiln_tuning_at(read, count));
  kiln_tuning_close(written);
  kiln_tuning_close(read);
  remove(path);
  free(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static kiln_device *device;
  HOLDS(device || kiln_device_open_target(kiln_target_at(0), &device) == KILN_OK);
  const char *path = file_of(data, size);
  kiln_tuning *tuning = NULL;
  const kiln_status status = kiln_tuning_open(path, false, &tuning);
  HOLDS(status == KILN_OK || (status == KILN_INVALID && strstr(kiln_last_error(), path)));
  HOLDS(kiln_device_use_tuning(device, path) == status);
  if (status == KILN_OK && kiln_tuning_at(tuning, 0))
    check_copy(path);
  kiln_tuning_close(tuning);
  return 0;
}
