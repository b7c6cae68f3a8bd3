/* Opening devices by name. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "choice/choose.h"
#include "device.h"
#include "float_mode.h"
#include "kiln/error.h"
#include "registry.h"

static const char *const vendors[] = {"hip", "cuda"};
enum { VENDORS = sizeof vendors / sizeof vendors[0] };

static kiln_status open_first_usable(kiln_device *device) {
  for (int v = 0; v < VENDORS; v++) {
    int count = 0;
    kiln_device_count(vendors[v], &count);
    for (int ordinal = 0; ordinal < count; ordinal++)
      if (kiln_gpu_open(vendors[v], ordinal, NULL, device) == KILN_OK)
        return KILN_OK;
  }
  return kiln_cpu_open(NULL, device);
}

static kiln_status open_named(const char *name, kiln_device *device) {
  if (strcmp(name, "auto") == 0)
    return open_first_usable(device);
  const size_t length = strcspn(name, "/");
  const char *older = name[length] ? name + length + 1 : NULL;
  if (length == strlen("cpu") && strncmp(name, "cpu", length) == 0)
    return kiln_cpu_open(older, device);
  for (int v = 0; v < VENDORS; v++) {
    const size_t prefix = strlen(vendors[v]);
    if (strncmp(name, vendors[v], prefix) != 0)
      continue;
    if (length == prefix)
      return kiln_gpu_open(vendors[v], 0, older, device);
    const char *digits = name + prefix + 1;
    char *end = NULL;
    const long ordinal = strtol(digits, &end, 10);
    if (name[prefix] == ':' && isdigit((unsigned char)*digits) && end == name + length &&
        ordinal < 1 << 16)
      return kiln_gpu_open(vendors[v], (int)ordinal, older, device);
  }
  return KILN_FAIL(KILN_INVALID, "unknown device \"%.60s\" (expected auto, cpu, hip:N or cuda:N)",
                   name);
}

static kiln_status open_typical(const char *target, kiln_device *device) {
  KILN_TRY(kiln_target_find(target, &device->target));
  if (device->target->family == KILN_CPU)
    return kiln_cpu_open(NULL, device);
  device->machine = device->target->machine;
  snprintf(device->name, sizeof device->name, "%s", target);
  snprintf(device->model, sizeof device->model, "a typical %s device", target);
  return KILN_OK;
}

static kiln_status open_with(kiln_status (*open)(const char *, kiln_device *), const char *name,
                             kiln_device **result) {
  KILN_DEFAULT_FLOAT_MODE();
  KILN_CHECK(result, "the place for the device is NULL");
  *result = NULL;
  KILN_CHECK(name, "the device's name is NULL");
  kiln_device *device = calloc(1, sizeof *device);
  kiln_status status = device ? open(name, device) : KILN_NO_MEMORY();
  if (status != KILN_OK) {
    free(device);
    return status;
  }
  atomic_init(&device->references, 1);
  device->info.name = device->name;
  device->info.model = device->model;
  device->info.target = device->target->name;
  device->info.units = device->machine.units;
  device->info.cache_bytes = device->machine.cache_bytes;
  device->info.gb_per_s = device->machine.bytes_per_us / 1e3;
  status = kiln_groups_build(device->target, &device->groups);
  if (status == KILN_OK)
    status = kiln_chooser_open(device);
  if (status != KILN_OK)
    kiln_device_close(device);
  *result = status == KILN_OK ? device : NULL;
  return status;
}

kiln_status kiln_device_open(const char *name, kiln_device **device) {
  return open_with(open_named, name, device);
}

kiln_status kiln_device_open_target(const char *target, kiln_device **device) {
  return open_with(open_typical, target, device);
}

kiln_status kiln_device_open_like(const kiln_device_info *like, kiln_device **result) {
  KILN_DEFAULT_FLOAT_MODE();
  KILN_NOT_NULL(result);
  *result = NULL;
  KILN_NOT_NULL(like);
  KILN_CHECK(like->units > 0 && like->units <= 1 << 16 && like->cache_bytes > 0 &&
                 like->gb_per_s >= 1e-3 && like->gb_per_s <= 1e9,
             "no device has %d units, %" PRId64 " bytes of cache and %g GB/s", like->units,
             like->cache_bytes, like->gb_per_s);
  kiln_device *device = NULL;
  KILN_TRY(kiln_device_open_target(like->target, &device));
  const kiln_status status =
      device->target->family == KILN_CPU ? kiln_cpu_assume(like->level, device) : KILN_OK;
  if (status != KILN_OK) {
    kiln_device_close(device);
    return status;
  }
  device->backend = NULL;
  device->info.units = device->machine.units = like->units;
  device->info.cache_bytes = device->machine.cache_bytes = like->cache_bytes;
  device->info.gb_per_s = like->gb_per_s;
  device->machine.bytes_per_us = like->gb_per_s * 1e3;
  snprintf(device->model, sizeof device->model, "a described %s device", device->target->name);
  *result = device;
  return KILN_OK;
}
