/* Images become modules when they are first planned, and stay until the device is closed. */
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "gpu/gpu.h"

typedef struct kiln_module {
  struct kiln_module *next;
  const kiln_image *image;
  void *handle;
  /* HIP reads these bytes for as long as the module lives. PTX needs a NUL after them. */
  _Alignas(max_align_t) char bytes[];
} kiln_module;

static kiln_status load(kiln_gpu *gpu, const kiln_image *image, const char *name,
                        kiln_module **result) {
  const kiln_blob blob = gpu->native && image->native.begin ? image->native : image->portable;
  const size_t packed = (size_t)(blob.end - blob.begin);
  const unsigned long long size = ZSTD_getFrameContentSize(blob.begin, packed);
  if (size >= ZSTD_CONTENTSIZE_ERROR)
    return KILN_FAIL(KILN_DEVICE_ERROR, "the image of %s is damaged", name);
  kiln_module *module = calloc(1, sizeof *module + size + 1);
  if (!module)
    return KILN_NO_MEMORY();
  const size_t unpacked = ZSTD_decompress(module->bytes, size, blob.begin, packed);
  const kiln_status status =
      ZSTD_isError(unpacked)
          ? KILN_FAIL(KILN_DEVICE_ERROR, "cannot unpack %s: %s", name, ZSTD_getErrorName(unpacked))
          : GPU_CALL(gpu, "load an instance's image", module_load, &module->handle, module->bytes);
  if (status != KILN_OK) {
    free(module);
    return status;
  }
  module->image = image;
  module->next = gpu->modules;
  *result = gpu->modules = module;
  return KILN_OK;
}

kiln_status kiln_gpu_function(kiln_gpu *gpu, const kiln_image *image, const char *instance,
                              const char *kernel, void **function) {
  pthread_mutex_lock(&gpu->lock);
  kiln_module *module = gpu->modules;
  while (module && module->image != image)
    module = module->next;
  const kiln_status status = module ? KILN_OK : load(gpu, image, instance, &module);
  pthread_mutex_unlock(&gpu->lock);
  KILN_TRY(status);
  char symbol[512];
  snprintf(symbol, sizeof symbol, "%s_%s", instance, kernel);
  return GPU_CALL(gpu, "find a kernel in its image", function, function, module->handle, symbol);
}

kiln_status kiln_gpu_unload(kiln_gpu *gpu) {
  /* Launches from these modules may still be queued on any stream. */
  const kiln_status status =
      gpu->modules
          ? kiln_driver_check(gpu->driver, gpu->driver->device_wait(), "wait for the device")
          : KILN_OK;
  while (gpu->modules) {
    kiln_module *module = gpu->modules;
    gpu->modules = module->next;
    gpu->driver->module_unload(module->handle);
    free(module);
  }
  return status;
}
