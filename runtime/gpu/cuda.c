/* What is particular to the CUDA driver on NVIDIA. */
#include <stdio.h>

#include "gpu/driver.h"

enum { COMPUTE_MAJOR = 75, COMPUTE_MINOR = 76, MAX_DYNAMIC_SHARED_BYTES = 8 };

static struct {
  int (*error_string)(int, const char **);
  int (*function_attribute)(void *, int, int);
} cuda;

static bool bind(kiln_driver *driver, void *library) {
  return kiln_bind_symbol(driver, library, "cuGetErrorString", (void *)&cuda.error_string) &&
         kiln_bind_symbol(driver, library, "cuFuncSetAttribute",
                          (void *)&cuda.function_attribute) &&
         kiln_bind_symbol(driver, library, "cuDevicePrimaryCtxRetain", (void *)&driver->retain) &&
         kiln_bind_symbol(driver, library, "cuDevicePrimaryCtxRelease_v2",
                          (void *)&driver->release) &&
         kiln_bind_symbol(driver, library, "cuCtxGetCurrent", (void *)&driver->get_current) &&
         kiln_bind_symbol(driver, library, "cuCtxSetCurrent", (void *)&driver->set_current);
}

static const char *describe_error(int error) {
  const char *text = NULL;
  cuda.error_string(error, &text);
  return text ? text : "unknown error";
}

static int architecture(int ordinal, char *name, size_t size) {
  int major = 0, minor = 0;
  int error = kiln_cuda_driver.attribute(&major, COMPUTE_MAJOR, ordinal);
  error = error ? error : kiln_cuda_driver.attribute(&minor, COMPUTE_MINOR, ordinal);
  snprintf(name, size, "sm_%d%d", major, minor);
  return error;
}

static int allow_shared(void *function, int bytes) {
  return cuda.function_attribute(function, MAX_DYNAMIC_SHARED_BYTES, bytes);
}

kiln_driver kiln_cuda_driver = {
    .name = "cuda",
    .family = KILN_NVIDIA,
    .libraries = (const char *const[]){"libcuda.so.1", NULL},
    .attributes = {.units = 16, .cache_bytes = 38, .memory_khz = 36, .bus_bits = 37},
    .bind = bind,
    .describe_error = describe_error,
    .architecture = architecture,
    .allow_shared = allow_shared,
};
