/* Images become modules when they are first planned, and stay until the device is closed. */
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "gpu/gpu.h"

typedef struct kiln_module {
  struct kiln_module *next;
  const kiln_image *image;
  void *handle;
  gpu_device device;
  /* PTX needs a NUL after these. */
  _Alignas(max_align_t) char bytes[];
} kiln_module;

/* Modules that a closing GPU could not unload, as during a stream capture, and whose bytes the
 * driver may still read. The next close of that GPU tries again. */
static kiln_module *stranded;
static pthread_mutex_t stranded_lock = PTHREAD_MUTEX_INITIALIZER;

static void push(kiln_module **list, kiln_module *module) {
  module->next = *list;
  *list = module;
}

static kiln_module *pop(kiln_module **list) {
  kiln_module *module = *list;
  *list = module->next;
  return module;
}

static kiln_status load_blob(kiln_gpu *gpu, const kiln_image *image, kiln_blob blob,
                             const char *name, kiln_module **result) {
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
  module->device = gpu->handle;
  push(&gpu->modules, module);
  *result = module;
  return KILN_OK;
}

/* A driver that is older than the build's ptxas refuses its cubins, but can still compile PTX. */
static kiln_status load(kiln_gpu *gpu, const kiln_image *image, const char *name,
                        kiln_module **result) {
  if (!gpu->native || !image->native.begin)
    return load_blob(gpu, image, image->portable, name, result);
  const kiln_status status = load_blob(gpu, image, image->native, name, result);
  if (status != KILN_DEVICE_ERROR || gpu->driver->family != KILN_NVIDIA)
    return status;
  if (image->portable.begin)
    return load_blob(gpu, image, image->portable, name, result);
  return KILN_FAIL(
      status,
      "%s. If the driver is older than the build's ptxas (CUDA 12 needs driver 525, and "
      "CUDA 13 needs 580), update it, or configure with an older -DKILN_PTXAS or with "
      "-DKILN_KEEP_PTX=ON, which embeds PTX",
      kiln_last_error());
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

static void adopt_stranded(kiln_gpu *gpu) {
  pthread_mutex_lock(&stranded_lock);
  for (kiln_module **link = &stranded; *link;) {
    if ((*link)->device == gpu->handle)
      push(&gpu->modules, pop(link));
    else
      link = &(*link)->next;
  }
  pthread_mutex_unlock(&stranded_lock);
}

static void strand(kiln_module *module) {
  pthread_mutex_lock(&stranded_lock);
  push(&stranded, module);
  pthread_mutex_unlock(&stranded_lock);
}

void kiln_gpu_unload(kiln_gpu *gpu, bool current) {
  const kiln_driver *driver = gpu->driver;
  if (driver->keeps_images)
    adopt_stranded(gpu);
  /* Launches from these modules may still be queued on any stream. */
  const bool idle = current && gpu->modules && kiln_driver_succeeded(driver, driver->device_wait());
  while (gpu->modules) {
    kiln_module *module = pop(&gpu->modules);
    const bool can_retry = driver->keeps_images;
    const bool unloaded = (idle || !can_retry) && GPU_QUIETLY(gpu, module_unload, module->handle);
    if (unloaded || !can_retry)
      free(module);
    else
      strand(module);
  }
}
