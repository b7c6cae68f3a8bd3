#include "gpu/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "kiln/error.h"

bool kiln_bind_symbol(kiln_driver *driver, void *library, const char *symbol, void *pointer) {
  void *address = dlsym(library, symbol);
  memcpy(pointer, (const void *)&address, sizeof address);
  if (!address)
    snprintf(driver->failure, sizeof driver->failure, "the driver is too old: it has no %s",
             symbol);
  return address != NULL;
}

/* One that the process already has comes first: its streams and pointers belong to that one. */
static void *open_library(kiln_driver *driver) {
  void *library = NULL;
  for (const char *const *name = driver->libraries; *name && !library; name++)
    library = dlopen(*name, RTLD_NOW | RTLD_NOLOAD);
  bool explained = false;
  for (const char *const *name = driver->libraries; *name && !library; name++) {
    library = dlopen(*name, RTLD_NOW);
    if (library || explained)
      continue;
    /* A reason that starts with another file, such as a missing dependency, is the one to give. */
    const char *reason = dlerror();
    explained = strncmp(reason, *name, strlen(*name)) != 0;
    snprintf(driver->failure, sizeof driver->failure, "cannot load its library: %s", reason);
  }
  return library;
}

static kiln_status load(kiln_driver *driver) {
  void *library = open_library(driver);
  bool bound = library && driver->bind(driver, library);
  const bool hip = driver->family == KILN_AMD;
#define BIND(field, hip_name, cuda_name, parameters)                                               \
  bound = bound &&                                                                                 \
          kiln_bind_symbol(driver, library, hip ? #hip_name : #cuda_name, (void *)&driver->field);
  KILN_DRIVER_FUNCTIONS(BIND)
  int error = bound ? driver->init(0) : GPU_SUCCESS;
  if (bound && !error && driver->after_init)
    error = driver->after_init();
  if (!kiln_driver_succeeded(driver, error))
    snprintf(driver->failure, sizeof driver->failure,
             "the driver found no usable GPU: %s (error %d)", driver->describe_error(error), error);
  return bound && !error ? KILN_OK : KILN_NO_DEVICE;
}

static void load_hip(void) {
  kiln_hip_driver.status = load(&kiln_hip_driver);
}

static void load_cuda(void) {
  kiln_cuda_driver.status = load(&kiln_cuda_driver);
}

kiln_status kiln_driver_find(const char *vendor, const kiln_driver **driver) {
  static pthread_once_t hip_once = PTHREAD_ONCE_INIT, cuda_once = PTHREAD_ONCE_INIT;
  const bool hip = strcmp(vendor, kiln_hip_driver.name) == 0;
  KILN_CHECK(hip || strcmp(vendor, kiln_cuda_driver.name) == 0,
             "unknown vendor \"%.60s\" (expected hip or cuda)", vendor);
  pthread_once(hip ? &hip_once : &cuda_once, hip ? load_hip : load_cuda);
  *driver = hip ? &kiln_hip_driver : &kiln_cuda_driver;
  if ((*driver)->status != KILN_OK)
    return KILN_FAIL((*driver)->status, "%s: %s", vendor, (*driver)->failure);
  return KILN_OK;
}

int kiln_driver_launch(const kiln_driver *driver, gpu_function function,
                       const kiln_launch_info *info, gpu_stream stream, void **params) {
  return driver->launch_grid(function, info->blocks, 1, 1, info->threads_per_block, 1, 1,
                             info->shared_bytes, stream, params, NULL);
}

bool kiln_driver_succeeded(const kiln_driver *driver, int error) {
  if (error != GPU_SUCCESS && driver->forget_error)
    driver->forget_error();
  return error == GPU_SUCCESS;
}

kiln_status kiln_driver_check(const kiln_driver *driver, int error, const char *what) {
  if (kiln_driver_succeeded(driver, error))
    return KILN_OK;
  return KILN_FAIL(error == GPU_OUT_OF_MEMORY ? KILN_OUT_OF_MEMORY : KILN_DEVICE_ERROR,
                   "%s: cannot %s: %s (error %d)", driver->name, what,
                   driver->describe_error(error), error);
}

kiln_status kiln_device_count(const char *vendor, int *count) {
  KILN_NOT_NULL(count);
  *count = 0;
  KILN_NOT_NULL(vendor);
  const kiln_driver *driver = NULL;
  KILN_TRY(kiln_driver_find(vendor, &driver));
  KILN_TRY(kiln_driver_check(driver, driver->device_count(count), "count the GPUs"));
  return *count > 0 ? KILN_OK : KILN_FAIL(KILN_NO_DEVICE, "%s: the driver found no GPU", vendor);
}
