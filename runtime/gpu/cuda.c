/* What is particular to the CUDA driver on NVIDIA. */
#include <stdio.h>

#include "gpu/driver.h"

enum { COMPUTE_MAJOR = 75, COMPUTE_MINOR = 76, MAX_DYNAMIC_SHARED_BYTES = 8 };

/* CUlaunchAttribute and CUlaunchConfig. A graph can capture an overlap from CUDA 12.3 on. */
enum { PROGRAMMATIC_STREAM_SERIALIZATION = 6, OVERLAPPING_VERSION = 12030 };

typedef struct launch_attribute {
  int id;
  _Alignas(8) int value[16];
} launch_attribute;

typedef struct launch_config {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  const launch_attribute *attributes;
  unsigned attribute_count;
} launch_config;

static struct {
  int (*version)(int *);
  int (*launch_with)(const launch_config *, void *, void **, void **);
  int (*error_string)(int, const char **);
  int (*function_attribute)(void *, int, int);
} cuda;

static int launch_overlapping(void *function, const kiln_launch_info *info, void *stream,
                              void **params) {
  const launch_attribute overlap = {PROGRAMMATIC_STREAM_SERIALIZATION, {1}};
  const launch_config config = {{info->blocks, 1, 1},
                                {info->threads_per_block, 1, 1},
                                info->shared_bytes,
                                stream,
                                &overlap,
                                1};
  return cuda.launch_with(&config, function, params, NULL);
}

static bool bind(kiln_driver *driver, void *library) {
  int version = 0;
  if (kiln_bind_symbol(driver, library, "cuDriverGetVersion", (void *)&cuda.version) &&
      cuda.version(&version) == GPU_SUCCESS && version >= OVERLAPPING_VERSION &&
      kiln_bind_symbol(driver, library, "cuLaunchKernelEx", (void *)&cuda.launch_with))
    driver->launch_overlapping = launch_overlapping;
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
