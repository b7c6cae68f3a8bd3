#include "selftest/device.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftest/child.h"

outcome device_under_test_open(const device_under_test *which, kiln_device **device) {
  return from_kiln(which->plan_only ? kiln_device_open_target(which->target.text, device)
                                    : kiln_device_open(which->name.text, device));
}

/* The file behind the links has the whole version in its name. */
static int note_runtime(struct dl_phdr_info *library, size_t size, void *context) {
  (void)size;
  device_under_test *to = context;
  const char *wanted =
      strncmp(to->name.text, "hip", strlen("hip")) == 0 ? "libamdhip64." : "libcuda.";
  if (strncmp(basename(library->dlpi_name), wanted, strlen(wanted)) != 0)
    return 0;
  char *real = realpath(library->dlpi_name, NULL);
  to->runtime = kiln_format("%s", basename(real ? real : library->dlpi_name));
  free(real);
  return 1;
}

/* A GPU that is there but cannot be used must not pass for tested. */
static outcome note_missing(const char *vendor, kiln_string *reason) {
  int count = 0;
  kiln_device *device = NULL;
  if (kiln_device_count(vendor, &count) != KILN_OK)
    *reason = kiln_format("%s", kiln_last_error());
  else if (kiln_device_open(kiln_format("%s:0", vendor).text, &device) != KILN_OK)
    return FAIL(FAILED, "%s. To test the CPU instead, give --device cpu", kiln_last_error());
  kiln_device_close(device);
  return SUCCEEDED;
}

static outcome describe(void *context) {
  device_under_test *to = context;
  const bool automatic = strcmp(to->name.text, "auto") == 0;
  kiln_device *device = NULL;
  TRY(device_under_test_open(to, &device));
  const kiln_device_info *info = kiln_device_describe(device);
  const bool cpu = info->level != NULL;
  to->name = kiln_format("%s", info->name);
  to->target = kiln_format("%s", info->target);
  to->model = kiln_format("%s", info->model);
  to->level = kiln_format("%s", cpu ? info->level : "");
  to->units = info->units;
  to->cache_bytes = info->cache_bytes;
  if (!cpu)
    dl_iterate_phdr(note_runtime, to);
  kiln_device_close(device);
  for (int v = 0; v < 2 && automatic && cpu; v++)
    TRY(note_missing(v == 0 ? "hip" : "cuda", &to->missing[v]));
  return SUCCEEDED;
}

static int64_t no_advance(void *context) {
  (void)context;
  return 0;
}

outcome device_under_test_find(const char *device, const char *target, int64_t timeout_s,
                               device_under_test *found) {
  device_under_test *shared = shared_allocate(sizeof *shared);
  *shared = (device_under_test){.plan_only = target != NULL,
                                .name = kiln_format("%s", device ? device : ""),
                                .target = kiln_format("%s", target ? target : "")};
  char *output = NULL;
  child_task task = {describe, no_advance, shared, .timeout_s = timeout_s};
  const outcome result = child_run(&task, &output);
  *found = *shared;
  shared_free(shared, sizeof *shared);
  fputs(output, stderr);
  free(output);
  return result == FAILED ? FAIL(FAILED, "cannot open the device: %s", last_failure()) : result;
}
