/* A device's lifetime, and the memory calls that each back end serves. */
#include "device.h"

#include <stdlib.h>

#include "kiln/error.h"

kiln_device *kiln_device_retain(kiln_device *device) {
  atomic_fetch_add(&device->references, 1);
  return device;
}

void kiln_device_close(kiln_device *device) {
  if (!device || atomic_fetch_sub(&device->references, 1) != 1)
    return;
  if (device->backend && device->backend->close)
    device->backend->close(device);
  if (device->chooser)
    device->close_chooser(device->chooser);
  kiln_groups_free(&device->groups);
  free(device);
}

const kiln_device_info *kiln_device_describe(const kiln_device *device) {
  return device ? &device->info : NULL;
}

kiln_status kiln_check_real(const kiln_device *device) {
  KILN_CHECK(device, "the device is NULL");
  if (!device->backend)
    return KILN_FAIL(KILN_NO_DEVICE, "%s was opened as a target, with no device to run on",
                     device->name);
  return KILN_OK;
}

kiln_status kiln_alloc(kiln_device *device, size_t bytes, void **memory) {
  KILN_NOT_NULL(memory);
  *memory = NULL;
  KILN_TRY(kiln_check_real(device));
  return device->backend->alloc(device, bytes > 0 ? bytes : 1, memory);
}

void kiln_free(kiln_device *device, void *memory) {
  if (memory && device && device->backend)
    device->backend->free(device, memory);
}

static kiln_status copy(kiln_device *device, kiln_direction direction, void *to, const void *from,
                        size_t bytes) {
  KILN_TRY(kiln_check_real(device));
  if (bytes == 0)
    return KILN_OK;
  KILN_CHECK(to && from, "a pointer to copy %s is NULL", to ? "from" : "to");
  return device->backend->copy(device, direction, to, from, bytes);
}

kiln_status kiln_upload(kiln_device *device, void *to, const void *host, size_t bytes) {
  return copy(device, KILN_TO_DEVICE, to, host, bytes);
}

kiln_status kiln_download(kiln_device *device, void *host, const void *from, size_t bytes) {
  return copy(device, KILN_TO_HOST, host, from, bytes);
}

kiln_status kiln_duplicate(kiln_device *device, void *to, const void *from, size_t bytes) {
  return copy(device, KILN_WITHIN_DEVICE, to, from, bytes);
}

kiln_status kiln_fill(kiln_device *device, void *to, uint8_t byte, size_t bytes) {
  KILN_TRY(kiln_check_real(device));
  if (bytes == 0)
    return KILN_OK;
  KILN_NOT_NULL(to);
  return device->backend->fill(device, to, byte, bytes);
}

kiln_status kiln_equal(kiln_device *device, const void *a, const void *b, size_t bytes,
                       bool *equal) {
  KILN_TRY(kiln_check_real(device));
  KILN_NOT_NULL(equal);
  KILN_CHECK(a && b && ((uintptr_t)a | (uintptr_t)b) % 16 == 0,
             "kiln_equal: a pointer is NULL, or not aligned to 16 bytes");
  return device->backend->equal(device, a, b, bytes, equal);
}

kiln_status kiln_wait(kiln_device *device, void *stream) {
  KILN_TRY(kiln_check_real(device));
  return device->backend->wait ? device->backend->wait(device, stream) : KILN_OK;
}
