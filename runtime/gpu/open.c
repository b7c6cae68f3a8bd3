/* Opens a GPU: which built target it runs, and what cost estimates should know of it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/gpu.h"
#include "registry.h"

/* 90 for "sm_90a". */
static long capability_of(const char *name) {
  return strtol(name + strlen("sm_"), NULL, 10);
}

static bool runs_on(const kiln_target *target, const kiln_driver *driver,
                    const char *architecture) {
  if (target->family != driver->family)
    return false;
  if (target->family == KILN_AMD)
    return strcmp(target->name, architecture) == 0;
  const long built = capability_of(target->name), present = capability_of(architecture);
  return built == present || (target->forward && built < present);
}

static kiln_status choose_target(const kiln_driver *driver, const char *architecture,
                                 const char *older, kiln_device *device) {
  if (older) {
    KILN_TRY(kiln_target_find(older, &device->target));
    return runs_on(device->target, driver, architecture)
               ? KILN_OK
               : KILN_FAIL(KILN_NO_DEVICE, "it cannot run code for %s", older);
  }
  device->target = NULL;
  for (size_t i = 0; kiln_target_at(i); i++) {
    const kiln_target *target = kiln_target_named(kiln_target_at(i)), *best = device->target;
    if (runs_on(target, driver, architecture) &&
        (!best || capability_of(target->name) >= capability_of(best->name)))
      device->target = target;
  }
  if (device->target)
    return KILN_OK;
  if (driver->family == KILN_AMD || capability_of(architecture) < 80)
    return kiln_target_find(architecture, &device->target);
  const char *wanted = capability_of(architecture) == 90 ? "sm_90a" : "sm_80";
  KILN_TRY(kiln_target_find(wanted, &device->target));
  return KILN_FAIL(KILN_NO_DEVICE, "it cannot run code for %s: add %s to KILN_TARGETS",
                   device->target->name, wanted);
}

/* 0 where the driver does not say. */
static int attribute_of(const kiln_gpu *gpu, int number) {
  int value = 0;
  return number >= 0 && GPU_QUIETLY(gpu, attribute, &value, number, gpu->handle) ? value : 0;
}

/* Kernels built for another wave size would load, and give wrong results. */
static kiln_status check_wave(const kiln_gpu *gpu, const kiln_target *target) {
  const int wave = attribute_of(gpu, gpu->driver->attributes.wave);
  if (wave == 0 || wave == target->machine.wave)
    return KILN_OK;
  return KILN_FAIL(KILN_NO_DEVICE, "its waves have %d lanes, where specs/targets.yaml says %d",
                   wave, target->machine.wave);
}

/* An MI300X can be split into 2, 4 or 8 devices, which HIP names as it does the whole. A partition
 * has its share of the memory and the cache, and a model of its own for tuning records. NVIDIA's
 * driver does both by itself. */
static void measure_partition(int units, kiln_device *device) {
  const int whole = device->target->machine.units;
  if (whole != 2 * units && whole != 4 * units && whole != 8 * units)
    return;
  device->machine.cache_bytes /= whole / units;
  device->machine.bytes_per_us *= (double)units / whole;
  const size_t used = strlen(device->model);
  snprintf(device->model + used, sizeof device->model - used, " (%d units)", units);
}

static void measure(const kiln_gpu *gpu, kiln_device *device) {
  const kiln_attributes *numbers = &gpu->driver->attributes;
  const int units = attribute_of(gpu, numbers->units);
  const int cache = attribute_of(gpu, numbers->cache_bytes);
  const int shared = attribute_of(gpu, numbers->shared_bytes);
  /* Two transfers a clock. */
  const double bytes_per_us = 2.0 * attribute_of(gpu, numbers->memory_khz) / 1000 *
                              attribute_of(gpu, numbers->bus_bits) / 8;
  kiln_machine *machine = &device->machine;
  *machine = device->target->machine;
  machine->units = units > 0 ? units : machine->units;
  machine->cache_bytes = cache > 0 ? cache : machine->cache_bytes;
  machine->bytes_per_us = bytes_per_us > 0 ? bytes_per_us : machine->bytes_per_us;
  machine->shared_bytes = shared > machine->shared_bytes ? shared : machine->shared_bytes;
  if (gpu->driver->family == KILN_AMD)
    measure_partition(units, device);
}

kiln_status kiln_gpu_open(const char *vendor, int ordinal, const char *older, kiln_device *device) {
  int count = 0;
  KILN_TRY(kiln_device_count(vendor, &count));
  if (ordinal >= count)
    return KILN_FAIL(KILN_NO_DEVICE, "there is no %s:%d: the last is %s:%d", vendor, ordinal,
                     vendor, count - 1);
  kiln_gpu found = {.lock = PTHREAD_MUTEX_INITIALIZER};
  KILN_TRY(kiln_driver_find(vendor, &found.driver));
  KILN_TRY(GPU_CALL(&found, "find the device", device_at, &found.handle, ordinal));
  char architecture[64];
  KILN_TRY(GPU_CALL(&found, "read the architecture", architecture, found.handle, architecture,
                    sizeof architecture));
  KILN_TRY(GPU_CALL(&found, "read the name", device_name, device->model, sizeof device->model - 1,
                    found.handle));
  /* HIP may have no name for a GPU, and a tuning record needs one. */
  if (!*device->model)
    snprintf(device->model, sizeof device->model, "%s", architecture);
  kiln_status status = choose_target(found.driver, architecture, older, device);
  if (status == KILN_OK)
    status = check_wave(&found, device->target);
  if (status != KILN_OK)
    return KILN_FAIL(status, "%s:%d is %s (%s), and %s", vendor, ordinal, architecture,
                     device->model, kiln_last_error());
  /* A cubin runs within its major version. */
  found.native = found.driver->family == KILN_AMD ||
                 capability_of(architecture) / 10 == capability_of(device->target->name) / 10;
  found.overlaps = found.driver->captures_overlaps && capability_of(device->target->name) >= 90;
  measure(&found, device);
  snprintf(device->name, sizeof device->name, "%s:%d%s%s", vendor, ordinal, older ? "/" : "",
           older ? older : "");

  kiln_gpu *gpu = malloc(sizeof *gpu);
  const kiln_status retained =
      gpu ? GPU_CALL(&found, "retain the primary context", retain, &found.context, found.handle)
          : KILN_NO_MEMORY();
  if (retained != KILN_OK) {
    free(gpu);
    return retained;
  }
  *gpu = found;
  device->gpu = gpu;
  device->backend = &kiln_gpu_backend;
  return KILN_OK;
}
