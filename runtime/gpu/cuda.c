/* What is particular to the CUDA driver on NVIDIA. */
#include <stdio.h>

#include "gpu/driver.h"

enum {
  COMPUTE_MAJOR = 75,
  COMPUTE_MINOR = 76,
  MAX_DYNAMIC_SHARED_BYTES = 8,
  CAPTURE_THREAD_LOCAL = 1
};

/* CUlaunchAttribute and CUlaunchConfig. A graph can capture an overlap from CUDA 12.3 on. */
enum { CLUSTER_DIMENSION = 4, PROGRAMMATIC_STREAM_SERIALIZATION = 6, OVERLAPPING_VERSION = 12030 };

/* The enums of cuTensorMapEncodeTiled. */
enum {
  MAP_UINT8 = 0,
  MAP_UINT16 = 1,
  MAP_UINT32 = 2,
  MAP_TFLOAT32 = 11,
  NO_INTERLEAVE = 0,
  FETCH_128_BYTES = 2,
  FILL_ZEROS = 0
};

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
  int (*encode_tiled)(void *, int, uint32_t, void *, const uint64_t *, const uint64_t *,
                      const uint32_t *, const uint32_t *, int, int, int, int);
  int (*encode_windows)(void *, int, uint32_t, void *, const uint64_t *, const uint64_t *,
                        const int *, const int *, uint32_t, uint32_t, const uint32_t *, int, int,
                        int, int);
  int (*error_string)(int, const char **);
  int (*get_function_attribute)(int *, int, void *);
  int (*set_function_attribute)(void *, int, int);
  int (*capture_begin)(gpu_stream, int);
} cuda;

static int launch(gpu_function function, const kiln_launch_info *info, gpu_stream stream,
                  void **params) {
  return kiln_driver_launch(&kiln_cuda_driver, function, info, stream, params);
}

static int record_begin(gpu_stream stream) {
  return cuda.capture_begin(stream, CAPTURE_THREAD_LOCAL);
}

static int launch_with(void *function, const kiln_launch_info *info, int cluster, bool overlaps,
                       void *stream, void **params) {
  const launch_attribute attributes[] = {{PROGRAMMATIC_STREAM_SERIALIZATION, {1}},
                                         {CLUSTER_DIMENSION, {cluster, 1, 1}}};
  const launch_config config = {.grid = {info->blocks, 1, 1},
                                .block = {info->threads_per_block, 1, 1},
                                .shared_bytes = info->shared_bytes,
                                .stream = stream,
                                .attributes = attributes + !overlaps,
                                .attribute_count = overlaps + (cluster > 1)};
  return cuda.launch_with(&config, function, params, NULL);
}

static int encode_map(kiln_tensor_map *map) {
  const kiln_tiling tiling = map->tiling;
  const int size = (int)tiling.element_bytes;
  /* The enum counts doublings, from 1 for 32 bytes. */
  const int swizzle = __builtin_ctz(tiling.box[0] * tiling.element_bytes) - 4;
  const int type = tiling.to_tf32 ? MAP_TFLOAT32
                   : size == 1    ? MAP_UINT8
                   : size == 2    ? MAP_UINT16
                                  : MAP_UINT32;
  const uint32_t box[KILN_TILING_RANK] = {tiling.box[0], tiling.box[1], 1, 1, 1};
  uint32_t steps[KILN_TILING_RANK] = {1, 1, 1, 1, 1};
  if (!tiling.windows)
    return cuda.encode_tiled(map, type, tiling.rank, tiling.data, tiling.shape, tiling.stride_bytes,
                             box, steps, NO_INTERLEAVE, swizzle, FETCH_128_BYTES, FILL_ZEROS);
  int first[KILN_TILING_RANK], last[KILN_TILING_RANK];
  for (uint32_t i = 0; i + 2 < tiling.rank; i++)
    first[i] = (int)tiling.first[i], last[i] = (int)tiling.last[i], steps[1 + i] = tiling.step[i];
  return cuda.encode_windows(map, type, tiling.rank, tiling.data, tiling.shape, tiling.stride_bytes,
                             first, last, box[0], box[1], steps, NO_INTERLEAVE, swizzle,
                             FETCH_128_BYTES, FILL_ZEROS);
}

static bool bind(kiln_driver *driver, void *library) {
  int version = 0;
  /* Any driver that can load code for Hopper has these. */
  if (kiln_bind_symbol(driver, library, "cuLaunchKernelEx", (void *)&cuda.launch_with) &&
      kiln_bind_symbol(driver, library, "cuTensorMapEncodeTiled", (void *)&cuda.encode_tiled) &&
      kiln_bind_symbol(driver, library, "cuTensorMapEncodeIm2col", (void *)&cuda.encode_windows)) {
    driver->launch_with = launch_with;
    driver->encode_map = encode_map;
    driver->captures_overlaps =
        kiln_bind_symbol(driver, library, "cuDriverGetVersion", (void *)&cuda.version) &&
        cuda.version(&version) == GPU_SUCCESS && version >= OVERLAPPING_VERSION;
  }
  return kiln_bind_symbol(driver, library, "cuGetErrorString", (void *)&cuda.error_string) &&
         kiln_bind_symbol(driver, library, "cuFuncGetAttribute",
                          (void *)&cuda.get_function_attribute) &&
         kiln_bind_symbol(driver, library, "cuFuncSetAttribute",
                          (void *)&cuda.set_function_attribute) &&
         kiln_bind_symbol(driver, library, "cuStreamBeginCapture_v2",
                          (void *)&cuda.capture_begin) &&
         kiln_bind_symbol(driver, library, "cuStreamEndCapture", (void *)&driver->record_end) &&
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

static int architecture(gpu_device device, char *name, size_t size) {
  int major = 0, minor = 0;
  int error = kiln_cuda_driver.attribute(&major, COMPUTE_MAJOR, device);
  error = error ? error : kiln_cuda_driver.attribute(&minor, COMPUTE_MINOR, device);
  snprintf(name, size, "sm_%d%d", major, minor);
  return error;
}

/* The limit belongs to the kernel, and an earlier plan of it may need more than this one. */
static int allow_shared(void *function, int bytes) {
  int allowed = 0;
  const int error = cuda.get_function_attribute(&allowed, MAX_DYNAMIC_SHARED_BYTES, function);
  if (error || bytes <= allowed)
    return error;
  return cuda.set_function_attribute(function, MAX_DYNAMIC_SHARED_BYTES, bytes);
}

kiln_driver kiln_cuda_driver = {
    .name = "cuda",
    .family = KILN_NVIDIA,
    .libraries = (const char *const[]){"libcuda.so.1", NULL},
    .attributes = {.units = 16,
                   .wave = -1,
                   .cache_bytes = 38,
                   .memory_khz = 36,
                   .bus_bits = 37,
                   .shared_bytes = 97},
    .bind = bind,
    .describe_error = describe_error,
    .architecture = architecture,
    .allow_shared = allow_shared,
    .launch = launch,
    .record_begin = record_begin,
};
